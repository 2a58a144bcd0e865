"""Describes one gallery's test: the photos to enrol, and the photos to identify."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from benchmarks import spoil
from benchmarks.face_set import FaceSet


class Photo(NamedTuple):
    """Says which file is sent, and how."""

    path: Path
    spoiling: str = ""
    """A name in `spoil.SPOILERS`, or nothing for the file as it is."""
    cropped: bool = False
    """Whether it is sent with `detect=false`."""

    def read(self) -> bytes:
        if self.spoiling:
            return spoil.spoiled(self.path, spoil.SPOILERS[self.spoiling])
        return self.path.read_bytes()


@dataclass(frozen=True)
class Trial:
    """Holds a gallery's enrolments and its people's other photos, labelled, and the strangers."""

    enrolled: list[tuple[str, Photo]]
    probes: list[tuple[str, Photo]] = field(default_factory=list)
    strangers: list[Photo] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        faces: FaceSet,
        k: int,
        *,
        cropped: bool = False,
        enrolments: str = "",
        probes: str = "",
    ) -> Self:
        """Enrol each person's first k files. `enrolments` and `probes` name their spoilings."""
        first, rest = faces.split(k)
        return cls(
            [(label, Photo(path, enrolments, cropped)) for label, path in first],
            [(label, Photo(path, probes, cropped)) for label, path in rest],
            [Photo(path, probes, cropped) for path in faces.strangers],
        )

    @property
    def asked(self) -> list[Photo]:
        """Every photo that is identified: the known people's, then the strangers'."""
        return [photo for _, photo in self.probes] + self.strangers


def photos_of(trials: Iterable[Trial]) -> tuple[list[Photo], list[Photo]]:
    """List the photos that any of the trials enrols, and those that any identifies, once each."""
    enrolled: dict[Photo, None] = {}
    asked: dict[Photo, None] = {}
    for trial in trials:
        enrolled |= dict.fromkeys(photo for _, photo in trial.enrolled)
        asked |= dict.fromkeys(trial.asked)
    return list(enrolled), list(asked)
