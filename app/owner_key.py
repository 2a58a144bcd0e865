"""The owner's key, when no setting gives one: made on the first start, kept in the data folder."""

import os
import tempfile
import uuid
from pathlib import Path

FILENAME = "owner.key"


def stored_key(data: Path) -> str | None:
    try:
        return (data / FILENAME).read_text().strip() or None
    except FileNotFoundError:
        return None


def create_key(data: Path) -> str:
    """A UUID, since CompreFace's clients expect one. Call it holding the folder's lock."""
    key = str(uuid.uuid4())
    with tempfile.NamedTemporaryFile("w", dir=data, delete=False) as file:  # mode 0600
        print(key, file=file, flush=True)
        os.fsync(file.fileno())
    Path(file.name).replace(data / FILENAME)
    return key
