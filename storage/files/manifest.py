"""Reads and writes `gallery.npz`, which lists a gallery's people so that a lost record shows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from storage import npz
from storage.errors import Damaged
from storage.files import disk
from storage.store import STORE_FORMAT

MANIFEST = "gallery.npz"


class Manifest(NamedTuple):
    sequence: int
    """The number of the change that wrote it."""
    people: set[str] | None
    """Everyone's id. Format 1 has no such list."""
    dropped: list[str]
    """The ids of the people whom that change removes."""

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        if (data := disk.read(path)) is None:
            raise Damaged(f"{path} is missing.")
        with npz.reading(data, str(path), STORE_FORMAT) as file:
            listed = file.header["format"] > 1
            people = set(file.array("people").tobytes().decode().splitlines()) if listed else None
            return cls(int(file.header["sequence"]), people, list(file.header["drop"]))

    @classmethod
    def lists_people(cls, path: Path) -> bool:
        """Whether there is a readable manifest of format 2 or later at this path."""
        try:
            return cls.read(path).people is not None
        except Damaged:
            return False

    def encode(self) -> bytes:
        # Lines of text rather than JSON, which takes ten times as long for a large gallery.
        people = np.frombuffer("\n".join(self.people or ()).encode(), np.uint8)
        header = {"format": STORE_FORMAT, "sequence": self.sequence, "drop": self.dropped}
        return npz.encode(header, {"people": people})
