"""Defines the answers that only the native API has. The rest are in `app.service.results`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.api.auth.keys import Role
from app.error_codes import ErrorCode
from app.service.results import Enrolled, GallerySummary, Live, ModelSummary, QualityScore, Rejected
from model.box import Box
from model.views.liveness import LivenessFailure


class Schema(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )


class Error(Schema):
    """The body of every error. Only `code` and `message` are always there."""

    code: ErrorCode
    message: str = Field(description="What was wrong, and what to do.")
    boxes: list[Box] = Field(
        default=[], description="The faces found, largest first, if none of them could be used."
    )
    photo: str | None = Field(default=None, description="The field at fault, such as `other`.")
    rejected: list[Rejected] = Field(default=[], description="From `/enroll`: why each failed.")
    enrolled: list[Enrolled] = Field(default=[], description="From `/enroll`, and always empty.")
    model: ModelSummary | None = Field(default=None, description="From `/enroll`.")
    engine: str | None = Field(default=None, description="From `/health`.")


class Detected(Schema):
    box: Box
    landmarks: list[tuple[float, float]] = Field(
        description="The x and y of the eyes, the nose and the mouth's corners. May be empty."
    )
    confidence: float = Field(description="From 0 to 1: how sure the detector is of a face.")
    quality: QualityScore
    live: Live
    reason: LivenessFailure | None = Field(description="Why it fails the liveness check, if so.")


class DetectedFaces(Schema):
    faces: list[Detected]


class ListedPerson(Schema):
    label: str
    faces: int
    face_id: str | None = Field(description="One of the faces, for a thumbnail.")
    metadata: dict[str, Any]


class People(Schema):
    people: list[ListedPerson]
    total: int
    next_cursor: str | None = Field(description="The `cursor` of the next page; null at the end.")


class Galleries(Schema):
    galleries: list[GallerySummary]


class Key(Schema):
    id: str
    name: str
    role: Role
    gallery: str | None = Field(description="null for the owner, who may use every gallery.")
    created: str | None
    liveness: bool = Field(description="Whether all its photos get the liveness check.")


class NewKey(Key):
    key: str = Field(description="Shown this once: only its hash is kept.")


class KeyList(Schema):
    keys: list[Key]


class SignInLink(Schema):
    path: str = Field(description="Put it after the server's address, and open that in a browser.")


class Health(Schema):
    status: Literal["ok"] = "ok"
    engine: str
    network: str | None = Field(
        description="The face network's name, `custom` for your own, or null if none is used."
    )
    notice: str | None = Field(
        description="A warning, such as that the server started on a weaker engine."
    )
