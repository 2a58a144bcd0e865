"""Reads a set of faces from its folder, and splits it into enrolments and probes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from app.photos.folders import people_in, photos_in

Labelled = list[tuple[str, Path]]


@dataclass(frozen=True)
class FaceSet:
    """Holds the photos of a folder of `known/<person>/<file>`, and perhaps `strangers/<file>`."""

    known: dict[str, list[Path]]
    strangers: list[Path]

    @classmethod
    def read(cls, folder: Path) -> Self:
        strangers = folder / "strangers"
        return cls(people_in(folder / "known"), photos_in(strangers) if strangers.exists() else [])

    def only(self, names: Sequence[str]) -> "FaceSet":
        """Keep only these people as known. In a set without strangers, the rest become them."""
        rest = [path for name, paths in self.known.items() if name not in names for path in paths]
        return FaceSet({name: self.known[name] for name in names}, self.strangers or rest)

    def first(self, count: int) -> "FaceSet":
        return self.only(list(self.known)[:count])

    def drawn(self, count: int, random: np.random.Generator) -> "FaceSet":
        return self.only(random.choice(list(self.known), count, replace=False).tolist())

    def split(self, k: int) -> tuple[Labelled, Labelled]:
        """Return each person's first k files by name, to enrol, and the rest, to identify."""
        return (
            [(name, path) for name, paths in self.known.items() for path in paths[:k]],
            [(name, path) for name, paths in self.known.items() for path in paths[k:]],
        )
