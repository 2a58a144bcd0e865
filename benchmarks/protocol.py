"""Sets of faces, how they are split, and how answers are counted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from app.photos.folders import people_in, photos_in

Labelled = list[tuple[str, Path]]


@dataclass(frozen=True)
class FaceSet:
    """A folder of `known/<person>/<file>`, and perhaps `strangers/<file>`."""

    known: dict[str, list[Path]]
    strangers: list[Path]

    @classmethod
    def read(cls, folder: Path) -> Self:
        strangers = folder / "strangers"
        return cls(people_in(folder / "known"), photos_in(strangers) if strangers.exists() else [])

    def first(self, count: int) -> "FaceSet":
        """Only so many people are known. In a set without strangers, the rest become them."""
        names = list(self.known)
        rest = [path for name in names[count:] for path in self.known[name]]
        return FaceSet({name: self.known[name] for name in names[:count]}, self.strangers or rest)

    def split(self, k: int) -> tuple[Labelled, Labelled]:
        """Each person's first k files by name, to enrol, and the rest, to identify."""
        return (
            [(name, path) for name, paths in self.known.items() for path in paths[:k]],
            [(name, path) for name, paths in self.known.items() for path in paths[k:]],
        )


class Answer(NamedTuple):
    """By default, that for a photo in which no face was found."""

    best: str | None = None
    score: float = -np.inf
    named: bool = False


@dataclass
class Tally:
    known: list[tuple[str, Answer]] = field(default_factory=list)
    strangers: list[Answer] = field(default_factory=list)

    @property
    def error(self) -> str:
        return share([answer.best != label for label, answer in self.known])

    @property
    def missed(self) -> str:
        return share([answer.best != label or not answer.named for label, answer in self.known])

    @property
    def named(self) -> str:
        return share([answer.named for answer in self.strangers])

    @property
    def missed_at_one_percent(self) -> str:
        """At the threshold that names 1% of the strangers."""
        if not self.strangers:
            return share([])
        bar = sorted(answer.score for answer in self.strangers)[-1 - len(self.strangers) // 100]
        return share([answer.best != label or answer.score <= bar for label, answer in self.known])


def share(events: Sequence[bool]) -> str:
    if not events:
        return "–"
    return f"{100 * sum(events) / len(events):.2f} ({sum(events):,}/{len(events):,})"
