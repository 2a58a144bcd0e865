"""The shapes of the native API's answers. Most are read straight off the service's results."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.api.error_codes import ErrorCode
from app.api.keys import Role

Score = Annotated[float, Field(description="From 0 to 1; higher is a better match.")]
Reason = Literal["unknown", "low_quality", "ambiguous"]


class Answer(BaseModel):
    model_config = ConfigDict(
        from_attributes=True,
        json_schema_serialization_defaults_required=True,
    )


class Box(Answer):
    """In pixels of the upright original."""

    x_min: int
    y_min: int
    x_max: int
    y_max: int


class ModelSummary(Answer):
    """The model that gave the answer. `version` counts the gallery's changes."""

    engine: str
    version: int
    false_match_rate: float
    people: int
    faces: int


class Enrolled(Answer):
    label: str
    face_id: str
    filename: str
    box: Box
    duplicate: bool = Field(description="The person already had this very face.")
    resembles: str | None = Field(description="Another enrolled person whom the photo matches.")
    warning: str | None


class Rejected(Answer):
    label: str
    filename: str
    code: ErrorCode
    message: str
    boxes: list[Box] = Field(description="The faces found, largest first, for `face=<index>`.")


class Enrolment(Answer):
    enrolled: list[Enrolled]
    rejected: list[Rejected]
    model: ModelSummary


class Error(Answer):
    """Only `code` and `message` are always there."""

    code: ErrorCode
    message: str = Field(description="What was wrong, and what to do.")
    boxes: list[Box] = Field(
        default=[], description="The faces found, largest first, if none of them could be used."
    )
    rejected: list[Rejected] = Field(
        default=[], description="From `/enroll`: why each image was of no use."
    )
    enrolled: list[Enrolled] = Field(default=[], description="From `/enroll`, and always empty.")
    model: ModelSummary | None = Field(default=None, description="From `/enroll`.")
    engine: str | None = Field(default=None, description="From `/health`.")


class Candidate(Answer):
    label: str
    score: Score


class Identified(Answer):
    box: Box
    label: str | None = Field(description="null for anyone who is not surely an enrolled person.")
    score: Score
    reason: Reason | None = Field(description="Why `label` is null.")
    candidates: list[Candidate] = Field(description="Best first. Never proof of who it is.")
    metadata: dict[str, Any] | None


class Identification(Answer):
    faces: list[Identified]
    threshold: Score
    model: ModelSummary


class Verification(Answer):
    match: bool
    score: Score
    threshold: Score
    reason: Reason | None
    box: Box
    model: ModelSummary


class Detected(Answer):
    box: Box
    landmarks: list[tuple[float, float]] = Field(description="Eyes, nose, mouth corners; or none.")
    confidence: float
    quality: float


class Detection(Answer):
    faces: list[Detected]


class ListedPerson(Answer):
    label: str
    faces: int
    face_id: str | None = Field(description="One of the faces, for a thumbnail.")


class People(Answer):
    people: list[ListedPerson]
    total: int


class Face(Answer):
    face_id: str = Field(validation_alias="id")
    label: str
    box: Box


class Person(Answer):
    label: str
    metadata: dict[str, Any]
    faces: list[Face]


class Gallery(Answer):
    name: str
    people: int
    faces: int
    version: int


class Galleries(Answer):
    galleries: list[Gallery]


class View(Answer):
    name: str
    weight: float
    correlations: list[float] = Field(description="Canonical correlations, largest first.")


class ModelReport(ModelSummary):
    threshold: Score
    strictest_rate: float = Field(description="The lowest `false_match_rate` that may be asked.")
    estimated_false_match_rate: float
    estimated_miss_rate: float | None
    views: list[View]


class Mislabelled(Answer):
    face_id: str
    label: str
    score: Score
    resembles: str | None
    resembles_score: float | None


class EnrolledTwice(Answer):
    label: str
    other: str
    score: Score


class Audit(Answer):
    mislabelled: list[Mislabelled]
    duplicates: list[EnrolledTwice]
    model: ModelSummary


class Key(Answer):
    id: str
    name: str
    role: Role
    gallery: str | None = Field(description="null for the owner, who has them all.")
    created: str | None


class NewKey(Key):
    key: str = Field(description="Shown this once: only its hash is kept.")


class Keys(Answer):
    keys: list[Key]


class Health(Answer):
    status: Literal["ok"] = "ok"
    engine: str
    notice: str | None = Field(description="Something that the owner should know.")
