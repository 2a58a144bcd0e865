"""Keeps the owner's key in the data folder, for when no setting gives one."""

import uuid
from pathlib import Path

from storage.files import disk

FILENAME = "owner.key"


def stored_key(data: Path) -> str:
    """Read the key, which is empty if there is none."""
    return (disk.read(data / FILENAME) or b"").decode().strip()


def create_key(data: Path) -> str:
    """Make and store a key: a UUID, as CompreFace's clients expect. Hold the folder's lock."""
    key = str(uuid.uuid4())
    disk.write(data / FILENAME, f"{key}\n".encode())
    disk.sync(data)
    return key
