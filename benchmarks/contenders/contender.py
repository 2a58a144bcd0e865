"""Defines what an engine and a peer both do, so that they are given the same galleries."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from app.evaluation.tally import BestCandidate, Tally
from benchmarks.trial import Photo, Trial

Pair = tuple[Photo, Photo]


class Contender(Protocol):
    def tally(self, trials: Sequence[Trial]) -> Tally:
        """Enrol a gallery for each trial, identify its photos, and pool the answers."""

    def matched(self, pairs: Sequence[Pair]) -> list[bool]:
        """Say whether each pair passes for one person. A pair that lacks a face does not."""


def tally_of(trial: Trial, answers: Sequence[BestCandidate]) -> Tally:
    """Label the answers, which are in the order of `trial.asked`."""
    known = [(label, best) for (label, _), best in zip(trial.probes, answers, strict=False)]
    return Tally(known, list(answers[len(known) :]))


def pooled(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for each in tallies:
        total.known += each.known
        total.strangers += each.strangers
    return total
