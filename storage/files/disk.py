"""Provides the steps from which all writes to the data folder are made, private to its owner."""

import errno
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from storage.errors import DiskFailure

# How a file system says that it does not offer an operation. None of these means that data is lost.
UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.ENOTTY, errno.EOPNOTSUPP}

log = logging.getLogger(__name__)


def write(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Create or overwrite a file. A part of it is not left behind to fill a full disk."""
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            if durable:
                sync_file(file.fileno())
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


def sync_file(descriptor: int) -> None:
    """Make what was written to an open file survive a power cut."""
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync leaves the data in the drive's cache. Network shares offer only fsync.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in UNSUPPORTED:
                raise
    os.fsync(descriptor)


def sync(folder: Path) -> None:
    """Make a folder's new, renamed and removed names survive a power cut.

    Windows and some mounts cannot sync a folder. There, this only logs a warning, once.
    """
    if sys.platform == "win32":
        _warn_of_unsynced_folders()
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    except OSError as error:
        # Some systems answer EBADF because a folder cannot be opened for writing.
        if error.errno not in UNSUPPORTED and error.errno != errno.EBADF:
            raise
        _warn_of_unsynced_folders()
    finally:
        os.close(descriptor)


@cache
def _warn_of_unsynced_folders() -> None:
    log.warning("This file system cannot sync a folder, so a power cut may undo recent changes.")


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


@contextmanager
def reporting() -> Iterator[None]:
    """Turn an OSError in the block into DiskFailure."""
    try:
        yield
    except OSError as error:
        raise DiskFailure(
            f"The data folder cannot be used: {error}. "
            "Check its free space and permissions, then try again."
        ) from error


def set_aside(path: Path, folder: Path) -> Path:
    """Copy a damaged file into a folder, under a new name. Only its repair may remove the file."""
    make_folder(folder)
    target = folder / f"{path.stem}.{uuid4().hex[:8]}.npz"
    write(target, path.read_bytes())
    sync(folder)
    return target
