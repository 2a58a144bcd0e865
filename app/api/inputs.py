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
Top = Annotated[
    int, Query(ge=1, le=100, description="How many of the closest people to list for a face.")
]
Create = Annotated[
    bool,
    Query(description="If false, refuse a label that is not enrolled, instead of adding a person."),
]
SkipStored = Annotated[
    bool,
    Query(
        description="If true, skip a photo that was enrolled before, even if its face has since "
        "been moved to another label. Use it to send a whole folder again."
    ),
]
Rate = Annotated[
    float | None,
    Query(
        gt=0,
        lt=1,
        description="How often a stranger may be mistaken for an enrolled person: 0.001 is one "
        "time in 1,000. A lower rate misses more enrolled people. The server sets the default.",
    ),
]


async def _detect_options(
    request: Caller,
    detect: Annotated[
        bool, Query(description="If false, skip detection: the picture is one cropped face.")
    ] = True,
    face: Annotated[
        str | None,
        Query(
            pattern=FACE_CHOICE_PATTERN,
            description="Which of several faces to use: `largest`, `center`, an index (0 is the "
            "largest), or `auto`, which fails unless one face is much larger than the others. "
            "Enrolling uses `auto` by default; identifying and detecting use every face.",
        ),
    ] = None,
    min_face: Annotated[
        int | None,
        Query(
            ge=SMALLEST_MIN_FACE,
            le=10_000,
            description="The width of the smallest face to look for, in pixels. A higher value "
            "is faster, and ignores people in the background.",
        ),
    ] = None,
    liveness: Annotated[
        bool,
        Query(
            description="If true, refuse a face that looks like a printed photo. This is always "
            "on for a key that was made with `liveness`."
        ),
    ] = False,
    any_angle: Annotated[
        bool, Query(description="If true, also find faces that are not upright. It is slower.")
    ] = False,
) -> DetectOptions:
    min_face = min_face or request.context.settings.min_face
    options = DetectOptions(
        detect, min_face, parse_face_choice(face), liveness=liveness, any_angle=any_angle
    )
    return request.grant.enforced(options)


DetectQuery = Annotated[DetectOptions, Depends(_detect_options)]


LABELS_HELP = "The person's name or id: one for all the images, or one for each."
OTHER_HELP = "The photo to compare with. Give this or `label`."
CLAIMED_LABEL_HELP = "The enrolled person to compare with. Give this or `other`."
VIDEO_HELP = "A video file. Give this or `images`."
FRAMES_HELP = "A clip's frames, in order. Give these or `video`."


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class EnrolForm(Input):
    label: list[str] = Field(description=LABELS_HELP, examples=[["Ada"]])
    images: list[File]
    metadata: list[dict[str, Any]] = Field(
        default=[],
        description="Your own data about the person, returned with each match. Send one JSON "
        "object for all the labels, or one for each. Its keys are added to those already stored.",
    )


class ImageForm(Input):
    image: File


class VerifyForm(Input):
    image: File
    other: File = Field(default=b"", description=OTHER_HELP)
    label: str = Field(default="", max_length=1024, description=CLAIMED_LABEL_HELP)


class ClipForm(Input):
    video: File = Field(default=b"", description=VIDEO_HELP)
    images: list[File] = Field(default=[], description=FRAMES_HELP)


class EnrolJson(Input):
    label: str | list[str] = Field(description=LABELS_HELP)
    images: list[Base64]
    metadata: dict[str, Any] | list[dict[str, Any]] = Field(
        default_factory=dict, description=EnrolForm.model_fields["metadata"].description
    )


class ImageJson(Input):
    image: Base64


class VerifyJson(Input):
    image: Base64
    other: Base64 = Field(default="", description=OTHER_HELP)
    label: str = Field(default="", description=CLAIMED_LABEL_HELP)


class ClipJson(Input):
    video: Base64 = Field(default="", description=VIDEO_HELP)
    images: list[Base64] = Field(default=[], description=FRAMES_HELP)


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
    label: str = Field(description="The person to move it to. A new label adds a person.")


class KeyRequest(Input):
    role: Literal["identify", "manage"] = Field(
        description="`identify` only recognises faces. `manage` also lists and changes people."
    )
    gallery: str = Field(default=DEFAULT_GALLERY, description="The one gallery that it may use.")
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
