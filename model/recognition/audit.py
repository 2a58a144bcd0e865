"""Finds likely mistakes in a gallery: photos under the wrong label, and people enrolled twice."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from model.arrays import Array
from model.recognition.recogniser import Recogniser
from model.recognition.scoring import Scorer, Views

# A photo is out of place if this share of strangers would be as like its person's other photos.
OUT_OF_PLACE_RATE = 0.01
MAX_PAIRS_PER_PERSON = 4  # keeps the list linear
FACES_PER_BLOCK = 128

T = TypeVar("T")


@dataclass(frozen=True)
class SuspectFace:
    person: str
    face: int
    """Its row in the person's views."""
    score: float
    """The face's score against the person's other photos."""
    resembles: str | None
    resembles_score: float | None


@dataclass(frozen=True)
class SuspectPair:
    person: str
    other: str
    score: float


@dataclass(frozen=True)
class Confirmed:
    """What a user has looked at and found to be right."""

    faces: Set[tuple[str, int]] = frozenset()
    """Each is a person's id and a row in their views."""
    different: Set[frozenset[str]] = frozenset()
    """The pairs of ids that are two people."""

    def doubted(self, pairs: Iterable[SuspectPair]) -> list[SuspectPair]:
        return [
            each for each in pairs if frozenset((each.person, each.other)) not in self.different
        ]


NOTHING_CONFIRMED = Confirmed()


@dataclass(frozen=True)
class Suspects:
    mislabelled: list[SuspectFace]
    """Worst first."""
    duplicates: list[SuspectPair]

    def without(self, confirmed: Confirmed) -> "Suspects":
        faces = [
            each for each in self.mislabelled if (each.person, each.face) not in confirmed.faces
        ]
        return Suspects(faces, confirmed.doubted(self.duplicates))


def audit(recogniser: Recogniser) -> Suspects:
    """Check everyone against everyone."""
    if not recogniser.people:
        return Suspects([], [])
    scorer = recogniser.full_scorer()
    return Suspects(suspect_faces(recogniser, scorer), alike_pairs(scorer, recogniser.threshold()))


def suspect_faces(recogniser: Recogniser, scorer: Scorer) -> list[SuspectFace]:
    """The faces of the scorer's people that are unlike their person, or like another."""
    threshold, found = recogniser.threshold(), []
    unlike = recogniser.rule.pair_threshold(OUT_OF_PLACE_RATE)
    doubtful = (
        ((person, face, own), person.face(face), column)
        for column, person in enumerate(scorer.people)
        if len(person) > 1
        for face, own in enumerate(scorer.own_scores[person.id].tolist())
        if own < threshold
    )
    for (person, face, own), row in score_rows(scorer, doubtful):
        if (score := float(row.max())) >= threshold:
            found.append(
                SuspectFace(person.id, face, own, scorer.people[int(row.argmax())].id, score)
            )
        elif own < unlike:
            found.append(SuspectFace(person.id, face, own, None, None))
    return sorted(found, key=lambda each: each.score)


def alike_pairs(scorer: Scorer, threshold: float) -> list[SuspectPair]:
    """The pairs of the scorer's people who reach this score with each other, most alike first."""
    pairs: dict[tuple[str, str], float] = {}
    typical = ((each, scorer.typical_face(each), i) for i, each in enumerate(scorer.people))
    for person, row in score_rows(scorer, typical):
        alike = np.flatnonzero(row >= threshold)
        for index in alike[np.argsort(-row[alike])[:MAX_PAIRS_PER_PERSON]]:
            first, second = sorted((person.id, scorer.people[index].id))
            pairs[first, second] = max(float(row[index]), pairs.get((first, second), 0))
    found = [SuspectPair(*pair, score) for pair, score in pairs.items()]
    return sorted(found, key=lambda each: -each.score)


def score_rows(scorer: Scorer, faces: Iterable[tuple[T, Views, int]]) -> Iterator[tuple[T, Array]]:
    """Yield each face's tag and scores. A face comes with the column of its own person."""
    faces = iter(faces)
    while block := list(islice(faces, FACES_PER_BLOCK)):
        tags, views, own = zip(*block, strict=True)
        yield from zip(tags, scorer.scores(views, without=own), strict=True)
