"""Keeps what was worked out from each photo in a folder, so that a later run can skip that work."""

import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from benchmarks.trial import Photo

T = TypeVar("T")


def cached(folder: Path | None, maker: str, photo: Photo, work: Callable[[], T]) -> T:
    """Return what `work` gave for this photo before, or run it. With no folder, nothing is kept.

    `maker` must change whenever the result would. The files are pickles, so the folder must be
    the user's own.
    """
    if folder is None:
        return work()
    key = hashlib.sha256(photo.path.read_bytes())
    key.update(f"{photo.spoiling}/{photo.cropped}".encode())
    file = folder / maker / key.hexdigest()[:32]
    if file.exists():
        kept: T = pickle.loads(file.read_bytes())
        return kept
    result = work()
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(f".{os.getpid()}")
    partial.write_bytes(pickle.dumps(result))
    partial.replace(file)
    return result
