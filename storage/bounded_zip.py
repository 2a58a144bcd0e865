"""Reads an untrusted zip in little memory. `zipfile` alone believes the sizes that it claims."""

import io
import shutil
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

CHUNK_BYTES = 2**18
MAX_IN_MEMORY_BYTES = 4 * 2**20
MAX_REWINDS = 8  # opening a zip takes three, to find its directory and go back to its start


class DirectoryTooLarge(Exception):
    """The list of a zip's members takes more bytes than allowed."""


def open_zip(file: IO[bytes], max_directory_bytes: int) -> ZipFile:
    """Open a zip, or raise DirectoryTooLarge if its directory has more bytes than the limit.

    `ZipFile` takes the directory in one read, and then needs ten times as much memory for it.
    A directory of up to CHUNK_BYTES bytes is always allowed.
    """
    limited = _LimitedReads(file, max(max_directory_bytes, CHUNK_BYTES))
    archive = ZipFile(cast(IO[bytes], limited))
    limited.limit = None  # the members' sizes are known now, and are the caller's to check
    return archive


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """Read a member whose size the caller has checked. `ZipFile.read` would hold it twice."""
    data = io.BytesIO()
    with _open(archive, member) as file:
        shutil.copyfileobj(file, data, CHUNK_BYTES)
    return data.getvalue()


def open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    """Open a member as a seekable file. A large one is unpacked only as it is read."""
    if member.file_size <= MAX_IN_MEMORY_BYTES:
        return io.BytesIO(read_member(archive, member))
    return cast(IO[bytes], _StreamedMember(archive, member))


def _open(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    # Only these two methods stop unpacking at the size asked for.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise ValueError("an unsupported compression")
    return archive.open(member)


class _LimitedReads:
    """A file that refuses to read more than `limit` bytes at once, while that is set."""

    def __init__(self, file: IO[bytes], limit: int | None) -> None:
        self._file, self.limit = file, limit
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.limit is not None and size > self.limit:
            raise DirectoryTooLarge
        return self._file.read(size)


class _StreamedMember(io.RawIOBase):
    """A member that is unpacked again from its start whenever a read goes back.

    The file from `ZipFile.open` does that too, but in steps of 16 MB and without a limit.
    """

    def __init__(self, archive: ZipFile, member: ZipInfo) -> None:
        self._archive, self._member = archive, member
        self._file = _open(archive, member)
        self._position = self._rewinds = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (0, self._position, self._member.file_size)[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        if self._position < self._file.tell():
            self._rewinds += 1
            if self._rewinds > MAX_REWINDS:
                raise ValueError("members that overlap")
            self._file.close()
            self._file = _open(self._archive, self._member)
        while gap := self._position - self._file.tell():
            if not self._file.read(min(gap, CHUNK_BYTES)):
                return b""
        data = self._file.read(size)
        self._position += len(data)
        return data
