"""Routes that take photos: enrol, identify, verify and detect."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

from fastapi import APIRouter

from app.api import schemas
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.body import read_form
from app.api.errors import ApiError, invalid, translate, validated
from app.api.inputs import (
    Create,
    DetectQuery,
    EnrolForm,
    EnrolJson,
    ImageForm,
    ImageJson,
    Rate,
    SkipStored,
    Top,
    VerifyForm,
    VerifyJson,
    takes,
)
from app.api.request import ApiRequest
from app.api.routes import enrolment_form
from app.error_codes import LIMIT_CODES
from app.service.results import Enrolment, Identification, Verification
from app.service.verification import portrait_and_rest, subject_or_all
from model.errors import ModelError

router = APIRouter(route_class=AuthenticatedRoute, tags=["Recognition"])


@router.post("/enroll", status_code=201, openapi_extra=takes(EnrolForm, EnrolJson))
@allow("manage")
async def enroll(
    request: ApiRequest,
    options: DetectQuery,
    create: Create = True,
    skip_stored: SkipStored = False,
) -> Enrolment:
    """Enrol one face from each image. By the time of the answer, they are stored and in use.

    Sending a photo again adds nothing, so a retry is safe. If no image is usable, the error has
    `rejected`, with the reason for each.
    """
    enrolment = await enrolment_form.enrol(request, options, create, skip_stored)
    request.context.metrics.count_enrolment(enrolment)
    if not enrolment.enrolled:
        codes = [rejected.code for rejected in enrolment.rejected]
        several = "No image was usable. `rejected` gives the reason for each."
        raise ApiError(
            codes[0] if len(set(codes)) == 1 else "no_usable_image",
            enrolment.rejected[0].message if len(codes) == 1 else several,
            status=413 if LIMIT_CODES.issuperset(codes) else 422,
            **asdict(enrolment),
        )
    return enrolment


@router.post("/identify", openapi_extra=takes(ImageForm, ImageJson, whole="image/*"))
@allow("identify")
async def identify(
    request: ApiRequest,
    options: DetectQuery,
    top: Top = 3,
    false_match_rate: Rate = None,
) -> Identification:
    """Name the people in a photo. Faces come largest first, and a stranger's `label` is null.

    `candidates` lists the closest people, even for a stranger. An `identify` key sees only a match.
    """
    rate = request.permitted_rate(false_match_rate)
    _, answer = await request.identify(await read_image(request), options, top, rate)
    return answer


@router.post("/verify", openapi_extra=takes(VerifyForm, VerifyJson))
@allow("identify")
async def verify(
    request: ApiRequest, options: DetectQuery, false_match_rate: Rate = None
) -> Verification:
    """Tell whether `image` shows the person in `other`, or the person enrolled as `label`.

    Either photo may be a group or an ID card: `box` and `other_box` say which faces are most alike.
    An `identify` key cannot find out who is enrolled: an unknown `label` and a wrong face both get
    no match and a score of 0. Liveness is checked on `image`, never on `other`.
    """
    rate = request.permitted_rate(false_match_rate)
    form = validated(VerifyForm, await read_form(request, files=2))
    if bool(form.other) == bool(form.label):
        raise invalid("Send `image` with either `other` or `label`.")
    options, gallery = replace(options, required=True), request.gallery
    with _errors_naming("image"):
        # Only a dominant face counts, so that an ID card cannot stand in for whoever holds it.
        faces = subject_or_all(await request.analyse(form.image, options))
    if form.label:
        conceal = not request.grant.allows("manage")
        compare = partial(gallery.verify_person, label=form.label, rate=rate, conceal=conceal)
        return await request.verify(faces, compare)
    # Liveness, `auto` and an index are for `image` alone, since `other` may be an ID card.
    choice = options.face if options.face in ("largest", "center") else None
    with _errors_naming("other"):
        others = await request.analyse(form.other, replace(options, face=choice, liveness=False))
    with _errors_naming("image"):
        faces, others = portrait_and_rest(faces, others)
    return await request.verify(faces, partial(gallery.verify_photo, others=others, rate=rate))


@router.post("/detect", openapi_extra=takes(ImageForm, ImageJson, whole="image/*"))
@allow("identify")
async def detect(request: ApiRequest, options: DetectQuery) -> schemas.DetectedFaces:
    """Find a photo's faces, largest first, and rate how good each is for recognition."""
    faces = [
        schemas.Detected(
            box=face.box,
            landmarks=face.landmarks.tolist(),
            confidence=face.confidence,
            quality=face.quality.score,
            live=face.live,
            reason=face.liveness_failure,
        )
        for face in await request.detect(await read_image(request), options)
    ]
    return schemas.DetectedFaces(faces=faces)


async def read_image(request: ApiRequest) -> bytes:
    return validated(ImageForm, await read_form(request, files=1, whole="image")).image


@contextmanager
def _errors_naming(photo: str) -> Iterator[None]:
    """Make an error say which of two photos it means."""
    try:
        yield
    except ModelError as error:
        answer = translate(error)
        raise ApiError(answer.code, f"`{photo}`: {error}", **answer.details, photo=photo) from None
