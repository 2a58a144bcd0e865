"""Counts a gallery's errors, for `facecca evaluate` and the benchmarks alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from model.arrays import Array
from model.recognition.results import Match

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    rate: float
    interval: tuple[float, float]
    """The 95% Clopper-Pearson interval, which is valid even for a count of zero."""


def share(events: Sequence[bool]) -> Share | None:
    """Count the events that are true. With no events there is no share."""
    count, total, tail = int(sum(events)), len(events), (1 - CONFIDENCE) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1
    return Share(count, total, count / total, (float(low), float(high))) if total else None


class BestCandidate(NamedTuple):
    """Says who scored best for a probe, and if they were named. The defaults mean no face."""

    person: str | None = None
    score: float = -np.inf
    named: bool = False

    @classmethod
    def of(cls, match: Match | None) -> "BestCandidate":
        if not match:
            return cls()
        person = match.candidates[0].person if match.candidates else None
        return cls(person, match.score, match.person is not None)


@dataclass
class Tally:
    """Holds (true label, best candidate) for known people, and the best candidate for strangers."""

    known: list[tuple[str, BestCandidate]] = field(default_factory=list)
    strangers: list[BestCandidate] = field(default_factory=list)

    @property
    def error(self) -> Share | None:
        """Count the known people who were not the best candidate, whatever the threshold."""
        return share([best.person != label for label, best in self.known])

    @property
    def missed(self) -> Share | None:
        """Count the known people who did not get their own name."""
        return share([best.person != label or not best.named for label, best in self.known])

    @property
    def misnamed(self) -> Share | None:
        """Count the known people who got someone else's name."""
        return share([best.person != label and best.named for label, best in self.known])

    @property
    def named(self) -> Share | None:
        """Count the strangers who got a name."""
        return share([best.named for best in self.strangers])

    @property
    def missed_at_one_percent(self) -> Share | None:
        """Count the known people missed at the threshold that names 1% of the strangers."""
        if not self.strangers:
            return None
        threshold = self.stranger_scores()[len(self.strangers) // 100]
        return share([score <= threshold for score in self.own_scores()])

    def own_scores(self) -> Array:
        """Return each known probe's score, lowest first. It is -inf if its person was not best."""
        return np.sort([b.score if b.person == label else -np.inf for label, b in self.known])

    def stranger_scores(self) -> Array:
        """Return each stranger's best score, highest first."""
        return np.sort([best.score for best in self.strangers])[::-1]
