"""The experiment: enrol each person's first photos, then ask about the rest and about strangers."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from app.photos.folders import Unusable, read_photo
from model.analysis import Analyser
from model.arrays import Array
from model.errors import ModelError
from model.face import Face
from model.options import DetectOptions
from model.recognition.person import Person, stack
from model.recognition.recogniser import Recogniser
from model.recognition.results import Match

RANKS = 20
FOLDS = 10

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


class Probe(NamedTuple):
    photo: Path
    person: str | None
    """None for a stranger from the strangers' folder."""
    match: Match | None
    """None if no face was found."""


class LeftOut(NamedTuple):
    photo: Path
    code: str
    message: str


@dataclass
class Trial:
    recogniser: Recogniser
    rate: float | None
    held_out: bool
    """The strangers are the known people, each asked of a gallery that lacks them."""
    left_out: list[LeftOut]
    known: list[Probe] = field(default_factory=list)
    strangers: list[Probe] = field(default_factory=list)


@dataclass(frozen=True)
class Experiment:
    analyser: Analyser
    search: DetectOptions
    rate: float | None
    map: Mapper
    """Like the built-in. It is given each photo exactly once."""

    def run(self, people: Mapping[str, Sequence[Path]], strangers: Sequence[Path], k: int) -> Trial:
        """Someone with no more than `k` photos keeps the last for testing, if they have two."""
        Recogniser(self.analyser.engine).threshold(self.rate)  # refuse a rate before the slow work
        enrolments: list[tuple[Path, str]] = []
        probes: list[tuple[Path, str | None]] = []
        for name, photos in people.items():
            first = max(1, min(k, len(photos) - 1))
            enrolments += [(photo, name) for photo in photos[:first]]
            probes += [(photo, name) for photo in photos[first:]]
        probes += [(photo, None) for photo in strangers]

        trial, enrolled = self._enrol(enrolments, held_out=not strangers)
        without = _galleries_without(trial.recogniser, list(people)) if trial.held_out else {}

        def ask(probe: tuple[Path, str | None]) -> tuple[Probe | LeftOut, Probe | None]:
            photo, person = probe
            try:
                image = read_photo(photo)
                if person and (original := enrolled.get(_digest(image))):
                    raise Unusable("duplicate", f"It is a copy of {original}, which is enrolled.")
                face = self.analyser.one_face(image, self.search)
            except (Unusable, ModelError) as error:
                if person and error.code == "no_face":
                    return Probe(photo, person, None), None
                return LeftOut(photo, error.code, str(error)), None
            answer = Probe(photo, person, self._match(trial.recogniser, face))
            if person not in without:
                return answer, None
            return answer, Probe(photo, person, self._match(without[person], face))

        for answer, as_stranger in self.map(ask, probes):
            if isinstance(answer, LeftOut):
                trial.left_out.append(answer)
            else:
                (trial.known if answer.person else trial.strangers).append(answer)
            if as_stranger:
                trial.strangers.append(as_stranger)
        return trial

    def _enrol(
        self, photos: Sequence[tuple[Path, str]], held_out: bool
    ) -> tuple[Trial, dict[bytes, Path]]:
        """A trial with its gallery trained, and the enrolled photos by their digest."""
        views: dict[str, list[Mapping[str, Array]]] = {}
        left_out, enrolled = [], {}
        results = self.map(self._views, [photo for photo, _ in photos])
        for result, (photo, name) in zip(results, photos, strict=True):
            if isinstance(result, LeftOut):
                left_out.append(result)
            else:
                enrolled[result[0]] = photo
                views.setdefault(name, []).append(result[1])
        people = [Person(name, stack(faces)) for name, faces in views.items()]
        recogniser = Recogniser(self.analyser.engine, people)
        return Trial(recogniser, self.rate, held_out, left_out), enrolled

    def _views(self, photo: Path) -> tuple[bytes, dict[str, Array]] | LeftOut:
        try:
            image = read_photo(photo)
            face = self.analyser.one_face(image, self.search, to_enrol=True)
        except (Unusable, ModelError) as error:
            return LeftOut(photo, error.code, str(error))
        if face.quality.flaw:
            return LeftOut(photo, "low_quality", face.quality.flaw)
        return _digest(image), dict(face.views)

    def _match(self, recogniser: Recogniser, face: Face) -> Match:
        return recogniser.identify([face], top=RANKS, rate=self.rate)[0]


def _galleries_without(recogniser: Recogniser, names: list[str]) -> dict[str | None, Recogniser]:
    """For each person, a gallery retrained without them and a tenth or so of the others."""
    galleries: dict[str | None, Recogniser] = {}
    for start in range(min(FOLDS, len(names))):
        fold = names[start::FOLDS]
        if (rest := recogniser.changed(drop=fold)).people:
            galleries |= dict.fromkeys(fold, rest)
    return galleries


def _digest(image: bytes) -> bytes:
    return hashlib.sha256(image).digest()
