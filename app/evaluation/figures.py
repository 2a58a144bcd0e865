"""A trial's error rates and mistakes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from app.evaluation.experiment import RANKS, Probe, Trial
from model.arrays import Array

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    rate: float
    interval: tuple[float, float]
    """Clopper and Pearson's, which holds at a count of zero too."""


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
    """A rate is None when there are too few photos to measure it."""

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


def figures_of(trial: Trial) -> Figures:
    known, recogniser = trial.known, trial.recogniser
    ranks = np.array([_rank(probe) for probe in known])
    names = [probe.match.person if probe.match else None for probe in known]
    right = [name == probe.person for name, probe in zip(names, known, strict=True)]
    named = [
        NamedStranger(probe.photo, probe.match.person, probe.match.score)
        for probe in trial.strangers
        if probe.match and probe.match.person
    ]
    strangers = np.sort(stranger_scores(trial))[::-1]
    missed_at_1 = None
    if len(strangers) >= 100:
        missed_at_1 = share(
            int((own_scores(trial) <= strangers[len(strangers) // 100]).sum()), len(known)
        )
    return Figures(
        recogniser.engine.name,
        len(recogniser.people),
        sum(map(len, recogniser.people.values())),
        trial.rate or recogniser.engine.default_rate,
        recogniser.threshold(trial.rate),
        trial.held_out,
        {
            "strangers_named": share(len(named), len(strangers)),
            "known_missed": share(len(known) - sum(right), len(known)),
            "known_misnamed": share(sum(map(bool, names)) - sum(right), len(known)),
            "no_face": share(sum(probe.match is None for probe in known), len(known)),
            "error": share(int((ranks > 1).sum()), len(known)),
            "missed_at_1_percent": missed_at_1,
        },
        [float((ranks <= top + 1).mean()) for top in range(min(RANKS, len(recogniser.people)))],
        _confusions(known),
        sorted(named, key=lambda each: -each.score),
    )


def share(count: int, total: int) -> Share | None:
    if not total:
        return None
    tail = (1 - CONFIDENCE) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1
    return Share(count, total, count / total, (float(low), float(high)))


def own_scores(trial: Trial) -> Array:
    """For each known person's photo, their score if they came first, and else -1."""
    return np.array([p.match.score if p.match and _rank(p) == 1 else -1 for p in trial.known])


def stranger_scores(trial: Trial) -> Array:
    """Each stranger's best score with anyone."""
    return np.array([probe.match.score for probe in trial.strangers if probe.match])


def _rank(probe: Probe) -> int:
    people = [each.person for each in probe.match.candidates] if probe.match else []
    return people.index(probe.person) + 1 if probe.person in people else RANKS + 1


def _confusions(known: Iterable[Probe]) -> list[Confusion]:
    """Those that led to wrong names first, then the commonest."""
    photos: dict[tuple[str, str], list[Path]] = {}
    named: Counter[tuple[str, str]] = Counter()
    for photo, person, match in known:
        if person and match and match.candidates and match.candidates[0].person != person:
            pair = person, match.candidates[0].person
            photos.setdefault(pair, []).append(photo)
            named[pair] += match.person is not None
    confusions = [Confusion(*pair, named[pair], files) for pair, files in photos.items()]
    return sorted(confusions, key=lambda each: (-each.named, -len(each.photos)))
