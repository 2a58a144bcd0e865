"""The few steps from which every write to the data folder is made. All are private to the owner."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from storage.errors import DiskFailure


def write(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Create or overwrite a file. A part of it is not left behind to fill a full disk."""
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
    except OSError:
        with suppress(OSError):
            remove(path)
        raise


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def make_folder(path: Path) -> None:
    if not path.is_dir():
        path.mkdir(0o700, parents=True)
        sync(path.parent)


def sync(folder: Path) -> None:
    """Make a folder's new, renamed and removed names survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DiskFailure(
            f"The data folder cannot be used: {error}. "
            "Check its free space and permissions, then try again."
        ) from error


def set_aside(path: Path, folder: Path) -> Path:
    """Move a damaged file into a folder, without overwriting one that was moved there before."""
    make_folder(folder)
    target = folder / f"{path.stem}.{uuid4().hex[:8]}.npz"
    path.replace(target)
    sync(folder)
    sync(path.parent)
    return target
