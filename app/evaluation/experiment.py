"""Enrols each person's first photos, then identifies the rest and those of strangers."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.evaluation.tally import BestCandidate, Tally
from app.parallel import in_parallel
from app.photos.folders import LeftOut, read_photo
from model.analysis import Analyser
from model.arrays import Array
from model.errors import ModelError
from model.face import Face
from model.options import DetectOptions
from model.recognition.person import Person, stack
from model.recognition.recogniser import Recogniser
from model.recognition.results import Match

MAX_RANK = 20
FOLDS = 10  # one in this many people is held out at a time, to serve as strangers


class Probe(NamedTuple):
    photo: Path
    person: str | None
    """None for a stranger from the strangers' folder."""
    match: Match | None
    """None if no face was found."""


@dataclass
class ExperimentResult:
    recogniser: Recogniser
    rate: float | None
    held_out: bool
    """Whether the known people serve as strangers, each against a gallery that lacks them."""
    left_out: list[LeftOut]
    known: list[Probe] = field(default_factory=list)
    strangers: list[Probe] = field(default_factory=list)

    def tally(self) -> Tally:
        known = [(str(probe.person), BestCandidate.of(probe.match)) for probe in self.known]
        return Tally(known, [BestCandidate.of(probe.match) for probe in self.strangers])


@dataclass(frozen=True)
class Experiment:
    analyser: Analyser
    search: DetectOptions
    rate: float | None
    threads: int
    advance: Callable[[], None]
    """Is called once for each photo."""

    def run(
        self, people: Mapping[str, Sequence[Path]], strangers: Sequence[Path], k: int
    ) -> ExperimentResult:
        """Enrol `k` photos of each person, but never the last of several, and test the rest.

        Someone whose photos all fail to enrol is still tested, and so counts as missed.
        """
        Recogniser(self.analyser.engine).threshold(self.rate)  # refuse a rate before the slow work
        enrolments: list[tuple[Path, str]] = []
        probes: list[tuple[Path, str | None]] = []
        for name, photos in people.items():
            count = max(1, min(k, len(photos) - 1))
            enrolments += [(photo, name) for photo in photos[:count]]
            probes += [(photo, name) for photo in photos[count:]]
        probes += [(photo, None) for photo in strangers]

        result, enrolled = self._enrol(enrolments, held_out=not strangers)
        without = _galleries_without(result.recogniser, list(people)) if result.held_out else {}

        def identify(probe: tuple[Path, str | None]) -> tuple[Probe | LeftOut, Probe | None]:
            """Return the photo's outcome and, if its person is held out, that as a stranger."""
            photo, person = probe
            try:
                image = read_photo(photo)
                if person and (original := enrolled.get(_digest(image))):
                    why = f"It is a copy of {original}, which is enrolled."
                    return LeftOut(photo, "duplicate", why), None
                face = self.analyser.one_face(image, self.search)
            except ModelError as error:
                if person and error.code == "no_face":
                    return Probe(photo, person, None), None
                return LeftOut(photo, error.code, str(error)), None
            answer = Probe(photo, person, self._match(result.recogniser, face))
            if person not in without:
                return answer, None
            return answer, Probe(photo, person, self._match(without[person], face))

        for answer, as_stranger in in_parallel(identify, probes, self.threads):
            self.advance()
            if isinstance(answer, LeftOut):
                result.left_out.append(answer)
            else:
                (result.known if answer.person else result.strangers).append(answer)
            if as_stranger:
                result.strangers.append(as_stranger)
        return result

    def _enrol(
        self, photos: Sequence[tuple[Path, str]], held_out: bool
    ) -> tuple[ExperimentResult, dict[bytes, Path]]:
        """Train the gallery. Return a result with no probes yet, and its photos by digest."""
        views: dict[str, list[Mapping[str, Array]]] = {}
        left_out, enrolled = [], {}
        results = in_parallel(self._views, [photo for photo, _ in photos], self.threads)
        for result, (photo, name) in zip(results, photos, strict=True):
            self.advance()
            if isinstance(result, LeftOut):
                left_out.append(result)
            else:
                digest, face_views = result
                enrolled[digest] = photo
                views.setdefault(name, []).append(face_views)
        people = [Person(name, stack(faces)) for name, faces in views.items()]
        recogniser = Recogniser(self.analyser.engine, people)
        return ExperimentResult(recogniser, self.rate, held_out, left_out), enrolled

    def _views(self, photo: Path) -> tuple[bytes, dict[str, Array]] | LeftOut:
        try:
            image = read_photo(photo)
            face = self.analyser.one_face(image, self.search, to_enrol=True)
        except ModelError as error:
            return LeftOut(photo, error.code, str(error))
        if face.quality.flaw:
            return LeftOut(photo, face.quality.flaw_code, face.quality.flaw)
        return _digest(image), dict(face.views)

    def _match(self, recogniser: Recogniser, face: Face) -> Match:
        return recogniser.identify([face], top=MAX_RANK, rate=self.rate)[0]


def _galleries_without(recogniser: Recogniser, names: list[str]) -> dict[str | None, Recogniser]:
    """Give each person a gallery retrained without them and a tenth or so of the others."""
    galleries: dict[str | None, Recogniser] = {}
    for start in range(min(FOLDS, len(names))):
        fold = names[start::FOLDS]
        if (rest := recogniser.changed(drop=fold)).people:
            galleries |= dict.fromkeys(fold, rest)
    return galleries


def _digest(image: bytes) -> bytes:
    return hashlib.sha256(image).digest()
