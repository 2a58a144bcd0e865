"""A backup: a zip of the same npz records, with a manifest at its end that says which count."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from storage import npz, records
from storage.bounded_zip import DirectoryTooLarge, open_member, open_zip, read_member
from storage.errors import Damaged, StorageError
from storage.records import PersonRecord, Views

MANIFEST = "manifest.json"
HEADER = "header.npy"

# Each of these sizes is in bytes, and well above what a real backup needs.
LARGEST_CROP = 160 * 2**10  # 256 × 256 pixels of pure noise take 108 kB
MANIFEST_PER_MEMBER = 80
HEADER_PER_FACE = 1024
WRAPPING_PER_ARRAY = 512  # its zip headers, npy header and entry in the directory
SLACK = 4096
MOST_DAMAGE = 10  # notes in a manifest, which must fit in that slack; the log has them all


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

    def finish(self, people: list[str], version: int, damage: list[str]) -> bytes:
        """`damage` tells of each record that could not be sent whole."""
        members = {person: self._newest[person] for person in people}
        manifest = {"format": npz.FORMAT, "version": version, "people": members}
        if damage:
            manifest["damage"] = damage[:MOST_DAMAGE]
        self._zip.writestr(MANIFEST, json.dumps(manifest))
        self._zip.close()
        return self._take()

    def _take(self) -> bytes:
        pieces, self._pipe.pieces = self._pipe.pieces, []
        return b"".join(pieces)


class ArchiveReader:
    """Reads a backup that may be damaged or forged, and raises Damaged. Nothing goes to disk.

    A part is read into memory only once its size is known to be that of a real backup's.
    `size` is how many bytes one pass over the whole archive unpacks.
    """

    def __init__(self, file: IO[bytes], largest_directory: int = sys.maxsize) -> None:
        """`largest_directory` bounds the bytes of the list of members: about 125 a person."""
        with _reading("The archive is not a whole zip file"):
            # Even a backup of people with no faces is less than a third directory.
            largest_directory = min(file.seek(0, io.SEEK_END) // 3, largest_directory)
            try:
                self._zip = open_zip(file, largest_directory)
            except DirectoryTooLarge:
                raise Damaged(
                    "The archive lists too many files. If it is a real backup, raise "
                    "FACECCA_MAX_RESTORE_MB."
                ) from None
        self.size = sum(max(each.file_size, each.compress_size) for each in self._zip.infolist())

    def people(self) -> Mapping[str, str]:
        """The name of each person's members, by id."""
        with _reading(f"The archive has no valid {MANIFEST}"):
            return {person: str(name)[:64] for person, name in self._manifest["people"].items()}

    def damage(self) -> list[str]:
        """What the backup had to leave out, since it could not be read from the gallery."""
        return list(self._manifest.get("damage", []))

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        with _reading(f"The archive has no valid {MANIFEST}"):
            member, count = self._zip.getinfo(MANIFEST), len(self._zip.infolist())
            _require(member.file_size <= SLACK + count * MANIFEST_PER_MEMBER)
            text = read_member(self._zip, member).decode("ascii")
            # JSON made of tiny values takes 25 times its size once parsed, so count them first.
            _require(sum(map(text.count, ",[{")) <= SLACK + count)
            manifest = json.loads(text)
            npz.check_format(manifest["format"], "The archive")
            return dict(manifest)

    def check_record(
        self,
        person: str,
        name: str,
        max_faces: int,
        max_metadata_bytes: int,
        check_image: Callable[[bytes], None],
    ) -> PersonRecord:
        """Check every byte of a person's record, holding one crop at a time."""
        place = f"people/{name}"
        with _reading(f"{place} is missing or damaged"):
            member = self._zip.getinfo(place)
            too_large = Damaged(
                f"{place} is too large. A person may have {max_faces} faces and "
                f"{max_metadata_bytes} bytes of metadata."
            )
            metadata_bytes = 2 * max_metadata_bytes  # the limit counts no spaces, but JSON has them
            per_face = LARGEST_CROP + HEADER_PER_FACE + WRAPPING_PER_ARRAY
            if member.file_size > SLACK + metadata_bytes + max_faces * per_face:
                raise too_large
            with self._open_npz(member, max_faces) as record:
                header = record.getinfo(HEADER)
                faces = [each for each in record.infolist() if each is not header]
                largest_header = SLACK + metadata_bytes + len(faces) * HEADER_PER_FACE
                if len(faces) > max_faces or header.file_size > largest_header:
                    raise too_large
                _require(all(face.file_size <= LARGEST_CROP for face in faces))
                reader = npz.Reader(record)
                npz.check_format(reader.header["format"], place)
                face_ids = [face.filename.removesuffix(".npy") for face in faces]
                # Decoding a copy with empty images checks all but them, and takes little memory.
                empty_images = dict.fromkeys(face_ids, np.empty(0, np.uint8))
                outline = npz.encode(reader.header, empty_images)
                entry, _ = records.decode_person(outline, person, place)
                _require(len(entry.faces) == len(faces))
                for face_id in face_ids:
                    check_image(reader.array(face_id).tobytes())
                return entry

    def record(self, name: str) -> bytes:
        """A record that has passed `check_record`."""
        with _reading(f"people/{name} is missing or damaged"):
            return read_member(self._zip, self._zip.getinfo(f"people/{name}"))

    def views(self, name: str, faces: int, like: npz.Arrays) -> Views | None:
        """The views of so many faces, unless they are damaged or larger than another person's.

        Views can be derived again, so no fault of theirs is a reason to refuse the archive.
        """
        with suppress(Damaged), _reading("Unusable views"):
            member = self._zip.getinfo(f"views/{name}")
            largest_header = SLACK + faces * 64
            arrays = sum(faces * rows[0].nbytes + WRAPPING_PER_ARRAY for rows in like.values())
            _require(member.file_size <= largest_header + arrays)
            data = read_member(self._zip, member)
            with open_zip(io.BytesIO(data), SLACK) as views:
                _require(views.getinfo(HEADER).file_size <= largest_header)
                _require(len(npz.Reader(views).header["arrays"]) == len(like))
            return records.decode_views(data)
        return None

    def _open_npz(self, member: ZipInfo, max_faces: int) -> ZipFile:
        """Open a record, which must hold nothing but its arrays, so that they bound its size."""
        record = open_zip(open_member(self._zip, member), max_faces * WRAPPING_PER_ARRAY)
        # `npz.Reader` reads as many bytes as an array is said to take when packed.
        _require(all(each.compress_size == each.file_size for each in record.infolist()))
        listed = sum(each.file_size + WRAPPING_PER_ARRAY for each in record.infolist())
        _require(member.file_size <= listed)
        return record


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("not what a backup holds")


@contextmanager
def _reading(problem: str) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except Exception:
        raise Damaged(f"{problem}.") from None
