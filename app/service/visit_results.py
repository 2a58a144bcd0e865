"""What the service answers about clips and streams. /docs shows these words."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from app.service.results import ModelSummary, Score
from model.box import Box
from model.tracking.results import VisitReason

Live = Annotated[float | None, Field(description="From 0 to 1, if liveness was checked.")]


@dataclass(frozen=True)
class Visit:
    """One person's stay in view. `start` and `end` are in seconds, and `box` is their best face.

    `label` is null for anyone who is not surely an enrolled person, and `reason` says why.
    """

    label: str | None
    score: Score
    reason: VisitReason | None
    start: float
    end: float
    frames: Annotated[int, Field(description="How many of the analysed frames show the face.")]
    box: Box
    metadata: dict[str, Any] | None
    live: Live


@dataclass(frozen=True)
class Visits:
    """A clip's visits, in order of `start`."""

    visits: list[Visit]
    threshold: Score
    model: ModelSummary


@dataclass(frozen=True)
class VisitEvent:
    """Each visit has one `arrived`, once its verdict is sure, and then one `left`."""

    event: Literal["arrived", "left"]
    visit: int
    label: str | None
    reason: VisitReason | None
    score: Score
    time: float
    """On the frames' clock: when the verdict fell, or when the face was last seen."""
    metadata: dict[str, Any] | None
    live: Live


@dataclass(frozen=True)
class VisitingFace:
    """A face in one frame, with its visit's verdict.

    Until that is `decided`, `label` is null and `reason` is only a hint of what is holding it up,
    such as `too_close`. It is then never `unknown`.
    """

    visit: int
    box: Box
    decided: bool
    label: str | None
    score: Score
    reason: VisitReason | None
    metadata: dict[str, Any] | None
    live: Live
    best: bool
    """Whether this frame has the visit's best picture so far."""


@dataclass(frozen=True)
class FrameReport:
    faces: list[VisitingFace]
    events: list[VisitEvent]
