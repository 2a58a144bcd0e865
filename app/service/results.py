"""What the service answers. The native API sends these as they are, so /docs shows their words."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field

from app.error_codes import ErrorCode
from model.box import Box
from model.recognition.results import Reason, Verdict

T = TypeVar("T")
Score = Annotated[float, Field(description="From 0 to 1; higher is a better match.")]
Live = Annotated[
    float | None,
    Field(description="From 0, for a picture of a face, to 1. null if liveness was not judged."),
]
QualityScore = Annotated[float, Field(description="From 0 to 1: how fit it is for recognition.")]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int
    next_cursor: str | None = None


@dataclass(frozen=True)
class ModelSummary:
    """The model that gave the answer. `version` counts the gallery's changes."""

    engine: str
    version: int
    false_match_rate: float
    people: int
    faces: int


@dataclass(frozen=True)
class ViewReport:
    """`correlations` are the view's canonical correlations, largest first."""

    name: str
    weight: float
    correlations: list[float]


@dataclass(frozen=True)
class Concern:
    """One reason why a gallery needs attention, and the people whom it concerns."""

    code: Literal["probable_mistakes", "hard_to_tell_apart", "often_missed", "strangers_named"]
    message: str
    labels: list[str]


@dataclass(frozen=True)
class ModelReport(ModelSummary):
    """What a gallery's model has learned, and how often it expects to be wrong.

    `network` is null on an engine without one. `strictest_rate` is the lowest `false_match_rate`
    that may be asked for. The estimates come from the photos of `people_checked` people.
    """

    network: str | None
    verdict: Literal["empty", "healthy", "needs_attention"]
    concerns: list[Concern]
    people_checked: int
    threshold: Score
    strictest_rate: float
    estimated_false_match_rate: float
    estimated_miss_rate: float | None
    views: list[ViewReport]


@dataclass(frozen=True)
class GallerySummary:
    name: str
    people: int
    faces: int
    version: int


@dataclass(frozen=True)
class StoredFace:
    """`box` is where the face was in the photo that it came from."""

    face_id: str
    label: str
    box: Box


@dataclass(frozen=True)
class StoredPerson:
    label: str
    metadata: dict[str, Any]
    faces: list[StoredFace]


@dataclass(frozen=True)
class FaceCopy:
    """The same face of the same file, stored for another person."""

    label: str
    face_id: str


@dataclass(frozen=True)
class Enrolled:
    label: str
    face_id: str
    filename: str
    box: Box
    duplicate: Annotated[bool, Field(description="The person already had this very face.")]
    resembles: Annotated[str | None, Field(description="Another person whom it matches.")] = None
    warning: str | None = None
    warning_code: Literal["resembles", "unlike_person", "often_missed"] | None = None
    resembles_faces: Annotated[
        list[str], Field(description="The ids of the faces of `resembles` that are like it.")
    ] = field(default_factory=list)
    stored_as: list[FaceCopy] = field(default_factory=list)


@dataclass(frozen=True)
class Rejected:
    """`boxes` are the faces that were found, largest first, for `face=<index>`."""

    label: str
    filename: str
    code: ErrorCode
    message: str
    boxes: list[Box]
    stored_as: list[FaceCopy] = field(default_factory=list)


@dataclass(frozen=True)
class Enrolment:
    enrolled: list[Enrolled]
    rejected: list[Rejected]
    model: ModelSummary


@dataclass(frozen=True)
class Candidate:
    label: str
    score: Score


@dataclass(frozen=True)
class Identified:
    """`label` is null for anyone who is not surely an enrolled person, and `reason` says why."""

    box: Box
    label: str | None
    score: Score
    reason: Reason | None
    candidates: Annotated[list[Candidate], Field(description="Best first. Never proof of a name.")]
    metadata: dict[str, Any] | None
    quality: QualityScore
    live: Live


@dataclass(frozen=True)
class Identification:
    faces: list[Identified]
    threshold: Score
    model: ModelSummary


@dataclass(frozen=True)
class Verification(Verdict):
    box: Annotated[Box, Field(description="The face of `image` that the verdict is about.")]
    other_box: Annotated[Box | None, Field(description="That of `other`, if it was sent.")]
    model: ModelSummary


@dataclass(frozen=True)
class Mislabelled:
    face_id: str
    label: str
    score: Score
    resembles: str | None
    resembles_score: float | None


@dataclass(frozen=True)
class EnrolledTwice:
    label: str
    other: str
    score: Score


@dataclass(frozen=True)
class DifferentPeople:
    label: str
    other: str


@dataclass(frozen=True)
class Audit:
    """`confirmed` and `different` are what users have vouched for, and is no longer doubted."""

    mislabelled: list[Mislabelled]
    duplicates: list[EnrolledTwice]
    confirmed: list[StoredFace]
    different: list[DifferentPeople]
    people: Annotated[list[StoredPerson], Field(description="Everyone who is named above.")]
    model: ModelSummary
