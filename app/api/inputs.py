"""Defines the options, forms and JSON bodies of the native routes. Anything else is refused."""

from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from app.api.request import Caller
from app.service.service import DEFAULT_GALLERY
from model.options import FACE_CHOICE_PATTERN, SMALLEST_MIN_FACE, DetectOptions, parse_face_choice

BINARY = {"type": "string", "format": "binary"}

File = Annotated[bytes, WithJsonSchema(BINARY)]
Base64 = Annotated[str, Field(description="A file in base64, plain or as a data URL.")]
Top = Annotated[int, Query(ge=1, le=100, description="How many candidates to list for each face.")]
Create = Annotated[
    bool,
    Query(description="If false, refuse a label that nobody has, instead of making a new person."),
]
SkipStored = Annotated[
    bool,
    Query(
        description="If true, add no face that is already stored under any name, and no "
        "second face from a file that the person already has one from."
    ),
]
Rate = Annotated[
    float | None,
    Query(gt=0, lt=1, description="The share of strangers that may get a name, such as 0.001."),
]


async def _detect_options(
    request: Caller,
    detect: Annotated[
        bool, Query(description="If false, take the picture as one face, already cropped.")
    ] = True,
    face: Annotated[
        str | None,
        Query(
            pattern=FACE_CHOICE_PATTERN,
            description="Which face to use: `auto` (the only or dominant one), `largest`, "
            "`center`, or an index (0 is the largest).",
        ),
    ] = None,
    min_face: Annotated[
        int | None,
        Query(
            ge=SMALLEST_MIN_FACE,
            le=10_000,
            description="The width of the smallest face to look for, in pixels.",
        ),
    ] = None,
    liveness: Annotated[
        bool,
        Query(description="If true, refuse a printed photo. A liveness key always does."),
    ] = False,
    any_angle: Annotated[
        bool, Query(description="If true, also find faces at any angle, such as lying down.")
    ] = False,
) -> DetectOptions:
    min_face = min_face or request.context.settings.min_face
    options = DetectOptions(
        detect, min_face, parse_face_choice(face), liveness=liveness, any_angle=any_angle
    )
    return request.grant.enforced(options)


DetectQuery = Annotated[DetectOptions, Depends(_detect_options)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class EnrolForm(Input):
    label: list[str] = Field(
        description="One label for all the images, or one for each.", examples=[["Ada"]]
    )
    images: list[File]
    metadata: list[dict[str, Any]] = Field(
        default=[],
        description="Keys to add to the metadata: one object for all the labels, or one for each.",
    )


class ImageForm(Input):
    image: File


class VerifyForm(Input):
    image: File
    other: File = Field(default=b"", description="The photo to compare with. Give this or `label`.")
    label: str = Field(
        default="",
        max_length=1024,
        description="The enrolled person to compare with. Give this or `other`.",
    )


class EnrolJson(Input):
    label: str | list[str] = Field(description="One label for all the images, or one for each.")
    images: list[Base64]
    metadata: dict[str, Any] | list[dict[str, Any]] = Field(
        default_factory=dict, description=EnrolForm.model_fields["metadata"].description
    )


class ImageJson(Input):
    image: Base64


class VerifyJson(Input):
    image: Base64
    other: Base64 = Field(
        default="", description="The photo to compare with. Give this or `label`."
    )
    label: str = Field(
        default="", description="The enrolled person to compare with. Give this or `other`."
    )


class PersonChange(Input):
    label: str | None = Field(default=None, description="A new label.")
    metadata: dict[str, Any] | None = Field(
        default=None, description="Replaces the person's metadata; `{}` clears it."
    )
    merge: bool = Field(
        default=False,
        description="If somebody else has the new label, merge this person into them.",
    )


class FaceChange(Input):
    label: str = Field(description="Whose face it is. A new label makes a new person.")


class KeyRequest(Input):
    role: Literal["identify", "manage"]
    gallery: str = DEFAULT_GALLERY
    name: str = Field(default="", max_length=128, examples=["front door"])
    liveness: bool = Field(
        default=False, description="Check the liveness of every face that the key sends."
    )


def takes(
    form: type[Input] | None = None, json: type[Input] | None = None, *, whole: str | None = None
) -> dict[str, Any]:
    """Describe for OpenAPI the bodies that a route reads: a form, JSON, a file of type `whole`."""
    content: dict[str, Any] = {
        media_type: {"schema": model.model_json_schema()}
        for media_type, model in {"multipart/form-data": form, "application/json": json}.items()
        if model
    }
    if form is EnrolForm:  # or the docs page would join several values with commas
        repeated = {name: {"style": "form", "explode": True} for name in ("label", "metadata")}
        content["multipart/form-data"]["encoding"] = repeated
    if whole:
        content[whole] = {"schema": BINARY}
    return {"requestBody": {"required": True, "content": content}}
