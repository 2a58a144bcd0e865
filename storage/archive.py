"""Writes and reads backups: zips of npz records, with a last manifest that says which count."""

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

# Each of these sizes is well above what a real backup needs.
MAX_CROP_BYTES = 160 * 2**10  # 256 × 256 pixels of pure noise take 108 kB
MANIFEST_BYTES_PER_MEMBER = 80
HEADER_BYTES_PER_FACE = 1024
ARRAY_OVERHEAD_BYTES = 512  # its zip headers, npy header and entry in the directory
SLACK_BYTES = 4096
MAX_DAMAGE_NOTES = 10  # they must fit in the manifest's slack; the log has them all


class _Pipe(io.RawIOBase):
    """Collects what is written. It cannot seek, which makes `ZipFile` write each byte once."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.pieces.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        """Do nothing, even once closed: an abandoned zip may be collected after its pipe."""


class ArchiveWriter:
    """Writes a backup as a stream: each method returns the archive's next bytes."""

    def __init__(self) -> None:
        self._pipe = _Pipe()
        self._zip = ZipFile(self._pipe, "w")
        self._newest: dict[str, str] = {}
        self._count = 0

    def add(self, person: str, record: bytes, views: bytes | None) -> bytes:
        """Add a person's record and views, which supersede any that were added before."""
        self._count += 1
        name = self._newest[person] = f"{self._count}.npz"
        self._zip.writestr(f"people/{name}", record)
        if views:
            self._zip.writestr(f"views/{name}", views)
        return self._take()

    def finish(self, people: list[str], version: int, damage: list[str]) -> bytes:
        """End with the manifest. `damage` tells of each record that could not be sent whole."""
        members = {person: self._newest[person] for person in people}
        manifest = {"format": npz.FORMAT, "version": version, "people": members}
        if damage:
            manifest["damage"] = damage[:MAX_DAMAGE_NOTES]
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

    def __init__(self, file: IO[bytes], max_directory_bytes: int = sys.maxsize) -> None:
        """Open a backup. Its list of members takes about 125 directory bytes a person."""
        with _reading("The archive is not a whole zip file"):
            # Even a backup of people with no faces is less than a third directory.
            max_directory_bytes = min(file.seek(0, io.SEEK_END) // 3, max_directory_bytes)
            try:
                self._zip = open_zip(file, max_directory_bytes)
            except DirectoryTooLarge:
                raise Damaged(
                    "The archive lists too many files. If it is a real backup, raise "
                    "FACECCA_MAX_RESTORE_MB."
                ) from None
        self.size = sum(max(each.file_size, each.compress_size) for each in self._zip.infolist())

    def people(self) -> Mapping[str, str]:
        """Return the file name of each person's record and views, by the person's id."""
        with _reading(f"The archive has no valid {MANIFEST}"):
            return {person: str(name)[:64] for person, name in self._manifest["people"].items()}

    def damage(self) -> list[str]:
        """List what the backup had to leave out, since it could not be read from the gallery."""
        return list(self._manifest.get("damage", []))

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        with _reading(f"The archive has no valid {MANIFEST}"):
            member, count = self._zip.getinfo(MANIFEST), len(self._zip.infolist())
            _require(member.file_size <= SLACK_BYTES + count * MANIFEST_BYTES_PER_MEMBER)
            text = read_member(self._zip, member).decode("ascii")
            # JSON made of tiny values takes 25 times its size once parsed, so count them first.
            _require(sum(map(text.count, ",[{")) <= SLACK_BYTES + count)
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
            per_face = MAX_CROP_BYTES + HEADER_BYTES_PER_FACE + ARRAY_OVERHEAD_BYTES
            if member.file_size > SLACK_BYTES + metadata_bytes + max_faces * per_face:
                raise too_large
            with self._open_npz(member, max_faces) as record:
                header = record.getinfo(HEADER)
                faces = [each for each in record.infolist() if each is not header]
                max_header = SLACK_BYTES + metadata_bytes + len(faces) * HEADER_BYTES_PER_FACE
                if len(faces) > max_faces or header.file_size > max_header:
                    raise too_large
                _require(all(face.file_size <= MAX_CROP_BYTES for face in faces))
                reader = npz.Reader(record)
                npz.check_format(reader.header["format"], place, records.PERSON_FORMAT)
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
        """Read a record that has passed `check_record`."""
        with _reading(f"people/{name} is missing or damaged"):
            return read_member(self._zip, self._zip.getinfo(f"people/{name}"))

    def views(self, name: str, faces: int, like: npz.Arrays) -> Views | None:
        """Read a person's views, unless they are damaged or larger for each face than `like`.

        Views can be derived again, so no fault of theirs is a reason to refuse the archive.
        """
        with suppress(Damaged), _reading("Unusable views"):
            member = self._zip.getinfo(f"views/{name}")
            max_header = SLACK_BYTES + faces * 64
            arrays = sum(faces * rows[0].nbytes + ARRAY_OVERHEAD_BYTES for rows in like.values())
            _require(member.file_size <= max_header + arrays)
            data = read_member(self._zip, member)
            with open_zip(io.BytesIO(data), SLACK_BYTES) as views:
                _require(views.getinfo(HEADER).file_size <= max_header)
                _require(len(npz.Reader(views).header["arrays"]) == len(like))
            return records.decode_views(data)
        return None

    def _open_npz(self, member: ZipInfo, max_faces: int) -> ZipFile:
        """Open a record, which must hold nothing but its arrays, so that they bound its size."""
        record = open_zip(open_member(self._zip, member), max_faces * ARRAY_OVERHEAD_BYTES)
        # `npz.Reader` reads as many bytes as an array is said to take when packed.
        _require(all(each.compress_size == each.file_size for each in record.infolist()))
        listed = sum(each.file_size + ARRAY_OVERHEAD_BYTES for each in record.infolist())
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
