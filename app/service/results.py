"""What the service answers."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from model.face import Box
from model.results import Report

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int


@dataclass(frozen=True)
class ModelSummary:
    """The model that gave an answer. `version` counts the gallery's changes."""

    engine: str
    version: int
    false_match_rate: float
    people: int
    faces: int


@dataclass(frozen=True)
class ModelReport:
    model: ModelSummary
    learned: Report


@dataclass(frozen=True)
class GallerySummary:
    name: str
    people: int
    faces: int
    version: int


@dataclass(frozen=True)
class StoredFace:
    """`box` is where the face was in the photo that it came from."""

    id: str
    label: str
    box: Box


@dataclass(frozen=True)
class StoredPerson:
    label: str
    metadata: dict[str, Any]
    faces: list[StoredFace]


@dataclass(frozen=True)
class Enrolled:
    """`resembles` is another enrolled person whom the photo matches; `warning` says so in words."""

    label: str
    face_id: str
    filename: str
    box: Box
    duplicate: bool
    resembles: str | None
    warning: str | None


@dataclass(frozen=True)
class Rejected:
    """`code` is that of an UnusablePhoto or a ModelError, or person_full."""

    label: str
    filename: str
    code: str
    message: str
    boxes: list[Box]


@dataclass(frozen=True)
class Enrolment:
    enrolled: list[Enrolled]
    rejected: list[Rejected]
    model: ModelSummary


@dataclass(frozen=True)
class Located:
    """Where a face is, in pixels of the upright picture. There are five landmarks or none."""

    box: Box
    landmarks: list[tuple[float, float]]
    confidence: float


@dataclass(frozen=True)
class Detected(Located):
    quality: float


@dataclass(frozen=True)
class Candidate:
    label: str
    score: float


@dataclass(frozen=True)
class Identified(Located):
    """With a `label` comes that person's `metadata`; without one comes the `reason`."""

    label: str | None
    score: float
    reason: str | None
    candidates: list[Candidate]
    metadata: dict[str, Any] | None


@dataclass(frozen=True)
class Identification:
    faces: list[Identified]
    threshold: float
    model: ModelSummary


@dataclass(frozen=True)
class Verified(Located):
    match: bool
    score: float
    threshold: float
    reason: str | None


@dataclass(frozen=True)
class Verification:
    """At least one face, compared with another picture's `reference` or with `label`'s faces."""

    faces: list[Verified]
    reference: Located | None
    label: str | None
    model: ModelSummary


@dataclass(frozen=True)
class Mislabelled:
    face_id: str
    label: str
    score: float
    resembles: str | None
    resembles_score: float | None


@dataclass(frozen=True)
class EnrolledTwice:
    label: str
    other: str
    score: float


@dataclass(frozen=True)
class Findings:
    mislabelled: list[Mislabelled]
    duplicates: list[EnrolledTwice]
    model: ModelSummary
