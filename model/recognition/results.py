"""The recogniser's answers. Scores run from 0 to 1, and unrelated faces score about a half."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from model.views.liveness import LivenessFailure

Reason = Literal["unknown", "low_quality", "ambiguous", LivenessFailure]


class Ranked(NamedTuple):
    person: str
    score: float


@dataclass(frozen=True)
class Match:
    person: str | None
    score: float
    reason: Reason | None
    candidates: list[Ranked]


@dataclass(frozen=True)
class Verdict:
    match: bool
    score: float
    threshold: float
    reason: Reason | None
    live: float | None
    """The first face's liveness score."""
