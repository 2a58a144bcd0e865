"""The tracker's answers. Times are in seconds, on the frames' clock."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from model.box import Box
from model.recognition.results import Reason

VisitReason = Literal[Reason, "too_brief"]
"""`too_brief` is for a face that gave too few frames to judge its liveness."""


class VisitVerdict(NamedTuple):
    person: str | None = None
    score: float = 0.0
    reason: VisitReason | None = None
    live: float | None = None


@dataclass(frozen=True)
class TrackEvent:
    kind: Literal["arrived", "left"]
    visit: int
    verdict: VisitVerdict
    start: float
    end: float
    """When the face was last seen."""
    frames: int
    box: Box
    """Where the visit's best face was."""


@dataclass(frozen=True)
class TrackedFace:
    visit: int
    box: Box
    decided: bool
    verdict: VisitVerdict
    best: bool
    """Whether this is the visit's best face so far."""
