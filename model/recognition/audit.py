"""Finds likely mistakes in a gallery: photos under the wrong label, and people enrolled twice."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from model.recognition.match_finder import MatchFinder
from model.recognition.recogniser import Recogniser
from model.recognition.scoring import Scorer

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


# A model never changes, so its findings hold for as long as it is in use.
_findings = WeakKeyDictionary[Recogniser, Suspects]()


def audit(recogniser: Recogniser) -> Suspects:
    """Check everyone against everyone."""
    if not recogniser.people:
        return Suspects([], [])
    if recogniser not in _findings:
        finder = MatchFinder(Scorer(recogniser.rule, list(recogniser.people.values())))
        threshold = recogniser.threshold()
        found = Suspects(suspect_faces(finder, threshold), alike_pairs(finder, threshold))
        _findings[recogniser] = found
    return _findings[recogniser]


def suspect_faces(finder: MatchFinder, threshold: float) -> list[SuspectFace]:
    """The faces that miss their own person, and either match another or are far from their own."""
    scorer, found = finder.scorer, []
    unlike = scorer.rule.pair_threshold(OUT_OF_PLACE_RATE)
    doubtful = [
        (index, row, own)
        for index, person in enumerate(scorer.people)
        if len(person) > 1
        for row, own in enumerate(scorer.own_scores[person.id].tolist())
        if own < threshold
    ]
    for block in in_blocks(doubtful):
        probes = scorer.project([scorer.people[index].face(row) for index, row, _ in block])
        matches = finder.find(probes, np.array([index for index, _, _ in block]), threshold, top=1)
        for (index, row, own), others in zip(block, matches, strict=True):
            if others or own < unlike:
                other, score = others[0] if others else (None, None)
                found.append(SuspectFace(scorer.people[index].id, row, own, other, score))
    return sorted(found, key=lambda each: each.score)


def alike_pairs(finder: MatchFinder, threshold: float) -> list[SuspectPair]:
    """The pairs of people who reach this score with each other, most alike first."""
    scorer = finder.scorer
    pairs: dict[tuple[str, str], float] = {}
    for block in map(np.array, in_blocks(range(len(scorer.people)))):
        matches = finder.find(scorer.typical_faces(block), block, threshold, MAX_PAIRS_PER_PERSON)
        for index, others in zip(block, matches, strict=True):
            for other, score in others:
                first, second = sorted((scorer.people[index].id, other))
                pairs[first, second] = max(score, pairs.get((first, second), 0))
    found = [SuspectPair(*pair, score) for pair, score in pairs.items()]
    return sorted(found, key=lambda each: -each.score)


def in_blocks(faces: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split faces into runs that are short enough to compare with everyone at once."""
    return (faces[at : at + FACES_PER_BLOCK] for at in range(0, len(faces), FACES_PER_BLOCK))
