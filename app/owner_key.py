"""The owner's key, when no setting gives one: made on the first start, kept in the data folder."""

import uuid
from pathlib import Path

from storage.files import disk

FILENAME = "owner.key"


def stored_key(data: Path) -> str:
    """Empty if there is none."""
    return (disk.read(data / FILENAME) or b"").decode().strip()


def create_key(data: Path) -> str:
    """A UUID, since CompreFace's clients expect one. Call it holding the folder's lock."""
    key = str(uuid.uuid4())
    disk.write(data / FILENAME, f"{key}\n".encode())
    disk.sync(data)
    return key
