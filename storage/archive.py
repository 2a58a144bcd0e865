"""A backup: a zip of the same npz records, with a manifest at its end that says which count."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from storage import npz
from storage.errors import Damaged, StorageError

MANIFEST = "manifest.json"
LARGEST_MEMBER = 256 * 2**20


class _Pipe(io.RawIOBase):
    """Cannot seek, which makes `ZipFile` write each byte once."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.pieces.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        """Harmless once closed: an abandoned backup's zip may be collected after its pipe."""


class ArchiveWriter:
    """Each call returns the archive's next bytes."""

    def __init__(self) -> None:
        self._pipe = _Pipe()
        self._zip = ZipFile(self._pipe, "w")
        self._newest: dict[str, str] = {}
        self._count = 0

    def add(self, person: str, record: bytes, views: bytes | None) -> bytes:
        """Adding a person again supersedes their earlier record."""
        self._count += 1
        name = self._newest[person] = f"{self._count}.npz"
        self._zip.writestr(f"people/{name}", record)
        if views:
            self._zip.writestr(f"views/{name}", views)
        return self._take()

    def finish(self, people: list[str], version: int) -> bytes:
        members = {person: self._newest[person] for person in people}
        manifest = {"format": npz.FORMAT, "version": version, "people": members}
        self._zip.writestr(MANIFEST, json.dumps(manifest))
        self._zip.close()
        return self._take()

    def _take(self) -> bytes:
        pieces, self._pipe.pieces = self._pipe.pieces, []
        return b"".join(pieces)


class ArchiveReader:
    """Never unpacks to disk, nor more than `size` bytes for one pass over it. Raises Damaged."""

    def __init__(self, file: IO[bytes]) -> None:
        with _reading("The archive is not a whole zip file"):
            self._zip = ZipFile(file)
        self.size = sum(member.file_size for member in self._zip.infolist())

    def people(self) -> Mapping[str, str]:
        """The name of each person's members, by id."""
        with _reading(f"The archive has no valid {MANIFEST}"):
            manifest = json.loads(self._read(self._zip.getinfo(MANIFEST)))
            npz.check_format(manifest["format"], "The archive")
            return {person: str(name) for person, name in manifest["people"].items()}

    def record(self, name: str) -> bytes:
        with _reading(f"people/{name} is missing or damaged"):
            return self._read(self._zip.getinfo(f"people/{name}"))

    def views(self, name: str) -> bytes | None:
        member = self._zip.NameToInfo.get(f"views/{name}")
        with _reading(f"views/{name} is damaged"):
            return self._read(member) if member else None

    def _read(self, member: ZipInfo) -> bytes:
        # Only these two methods stop inflating at the size asked for.
        bounded = member.compress_type in (ZIP_STORED, ZIP_DEFLATED)
        if not bounded or member.file_size > LARGEST_MEMBER:
            raise ValueError("too large a member")
        with self._zip.open(member) as file:
            return file.read(member.file_size + 1)


@contextmanager
def _reading(problem: str) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except Exception:
        raise Damaged(f"{problem}.") from None
