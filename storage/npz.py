"""Reads and writes the form of every record: an uncompressed npz with a `header` of JSON."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any
from zipfile import ZIP_STORED, ZipFile

import numpy as np
from numpy.typing import NDArray

from storage.errors import Damaged, NewerFormat, StorageError

FORMAT = 1
"""The version of the records of views and models, of backups, and of most people's records."""

Arrays = Mapping[str, NDArray[Any]]
Source = bytes | IO[bytes]


def encode(header: Mapping[str, Any], arrays: Arrays | None = None) -> bytes:
    text = json.dumps({"format": FORMAT, **header}, ensure_ascii=False, allow_nan=False)
    buffer = io.BytesIO()
    members = {"header": np.frombuffer(text.encode(), np.uint8), **(arrays or {})}
    np.savez(buffer, allow_pickle=False, **members)
    return buffer.getvalue()


def check_format(version: int, place: str, newest: int = FORMAT) -> None:
    if version > newest:
        raise NewerFormat(
            f"{place} has format {version}, and this release reads format {newest}. "
            "Upgrade facecca."
        )


class Reader:
    """Reads only the arrays asked for, and checks each against its CRC."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.header: dict[str, Any] = json.loads(self.array("header").tobytes())

    def array(self, name: str) -> NDArray[Any]:
        """Read one array, read-only. Unlike `numpy.load`, this trusts no pickle or stated size."""
        member = self._archive.getinfo(f"{name}.npy")
        if member.compress_type != ZIP_STORED:
            raise ValueError("a compressed array")
        data = self._archive.read(member)
        start = 10 + int.from_bytes(data[8:10], "little")
        shape, fortran, dtype = _layout(data[8:start])
        values = np.frombuffer(data, dtype, offset=start)
        return values.reshape(shape, order="F" if fortran else "C")


@contextmanager
def reading(source: Source, place: str, newest: int = FORMAT) -> Iterator[Reader]:
    """Open a record. Any error in the block becomes Damaged, as a bad zip raises a dozen types."""
    try:
        with ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            reader = Reader(archive)
            check_format(reader.header["format"], place, newest)
            yield reader
    except (StorageError, MemoryError):
        raise
    except Exception as error:
        # Only the type, because the text may quote a label.
        raise Damaged(f"{place} is damaged ({type(error).__name__}).") from None


@lru_cache(maxsize=1024)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Parse an array's header. It is cached, as that takes longer than reading the arrays."""
    read: Any = np.lib.format.read_array_header_1_0  # which numpy leaves untyped
    shape, fortran, dtype = read(io.BytesIO(header))
    return shape, fortran, dtype
