"""Sums up an experiment as error rates and lists of mistakes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.evaluation.experiment import MAX_RANK, ExperimentResult, Probe
from app.evaluation.tally import Share, share

MIN_STRANGERS_FOR_1_PERCENT = 100


@dataclass(frozen=True)
class Confusion:
    person: str
    taken_for: str
    named: int
    """In how many of the photos the wrong name was given, and was not only the best candidate."""
    photos: list[Path]


@dataclass(frozen=True)
class NamedStranger:
    photo: Path
    taken_for: str
    score: float


@dataclass(frozen=True)
class Figures:
    """Holds what `facecca evaluate` prints. A rate is None with too few photos to measure it."""

    engine: str
    people: int
    faces: int
    false_match_rate: float
    threshold: float
    held_out: bool
    rates: dict[str, Share | None]
    match_curve: list[float]
    """The share of known people's photos that have them among the best 1, 2, ... candidates."""
    confused: list[Confusion]
    named_strangers: list[NamedStranger]


def figures_of(result: ExperimentResult) -> Figures:
    known, recogniser, tally = result.known, result.recogniser, result.tally()
    ranks = np.array([_rank(probe) for probe in known])
    named = [
        NamedStranger(probe.photo, probe.match.person, probe.match.score)
        for probe in result.strangers
        if probe.match and probe.match.person
    ]
    enough_strangers = len(tally.strangers) >= MIN_STRANGERS_FOR_1_PERCENT
    depth = min(MAX_RANK, len(recogniser.people))
    return Figures(
        engine=recogniser.engine.name,
        people=len(recogniser.people),
        faces=sum(map(len, recogniser.people.values())),
        false_match_rate=result.rate or recogniser.engine.default_rate,
        threshold=recogniser.threshold(result.rate),
        held_out=result.held_out,
        rates={
            "strangers_named": tally.named,
            "known_missed": tally.missed,
            "known_misnamed": tally.misnamed,
            "no_face": share([probe.match is None for probe in known]),
            "error": tally.error,
            "missed_at_1_percent": tally.missed_at_one_percent if enough_strangers else None,
        },
        match_curve=[float((ranks <= top).mean()) for top in range(1, depth + 1)],
        confused=_confusions(known),
        named_strangers=sorted(named, key=lambda each: -each.score),
    )


def _rank(probe: Probe) -> int:
    people = [each.person for each in probe.match.candidates] if probe.match else []
    return people.index(probe.person) + 1 if probe.person in people else MAX_RANK + 1


def _confusions(known: Iterable[Probe]) -> list[Confusion]:
    """List who was taken for whom: pairs that led to wrong names first, then the commonest."""
    photos: dict[tuple[str, str], list[Path]] = {}
    named: Counter[tuple[str, str]] = Counter()
    for photo, person, match in known:
        if person and match and match.candidates and match.candidates[0].person != person:
            pair = person, match.candidates[0].person
            photos.setdefault(pair, []).append(photo)
            named[pair] += match.person is not None
    confusions = [Confusion(*pair, named[pair], files) for pair, files in photos.items()]
    return sorted(confusions, key=lambda each: (-each.named, -len(each.photos)))
