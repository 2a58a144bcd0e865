"""Reads a set of faces from its folder, and splits it into enrolments and probes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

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

    def first(self, count: int) -> "FaceSet":
        """Keep only so many people as known. In a set without strangers, the rest become them."""
        names = list(self.known)
        rest = [path for name in names[count:] for path in self.known[name]]
        return FaceSet({name: self.known[name] for name in names[:count]}, self.strangers or rest)

    def split(self, k: int) -> tuple[Labelled, Labelled]:
        """Return each person's first k files by name, to enrol, and the rest, to identify."""
        return (
            [(name, path) for name, paths in self.known.items() for path in paths[:k]],
            [(name, path) for name, paths in self.known.items() for path in paths[k:]],
        )
