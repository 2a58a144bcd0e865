"""Routes that look at a photo."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query

from app.api import enrol_stream, schemas
from app.api.call import Call, validated
from app.api.gate import GatedRoute, allow
from app.api.inputs import EnrolForm, ImageForm, Rate, SearchOptions, VerifyForm, takes
from app.api.refusals import Refusal, invalid
from app.service.options import Search
from app.service.results import Candidate, Enrolment, Identification

PAST_A_LIMIT = {"image_too_large", "too_many_faces", "person_full"}

router = APIRouter(route_class=GatedRoute, tags=["Recognition"])


@router.post(
    "/enroll", status_code=201, response_model=schemas.Enrolment, openapi_extra=takes(EnrolForm)
)
@allow("manage")
async def enroll(call: Call, search: SearchOptions) -> Enrolment:
    """Add one face from each image. The answer comes once they are on disk and learned.

    Sending a photo again adds nothing, so a retry is safe. If no image is usable, the error has
    `rejected`, with the reason for each.
    """
    enrolment = await enrol_stream.enrol(call, search)
    call.context.metrics.count_enrolment(enrolment)
    if not enrolment.enrolled:
        codes = [rejected.code for rejected in enrolment.rejected]
        raise Refusal(
            413 if PAST_A_LIMIT.issuperset(codes) else 422,
            codes[0] if len(set(codes)) == 1 else "no_usable_image",
            enrolment.rejected[0].message
            if len(codes) == 1
            else "No image was usable. `rejected` gives the reason for each.",
            **schemas.Enrolment.model_validate(enrolment).model_dump(),
        )
    return enrolment


@router.post(
    "/identify",
    response_model=schemas.Identification,
    openapi_extra=takes(ImageForm, whole="image/*"),
)
@allow("identify")
async def identify(
    call: Call,
    search: SearchOptions,
    top: Annotated[int, Query(ge=1, le=100, description="How many candidates a face.")] = 3,
    false_match_rate: Rate = None,
) -> Identification:
    """Who is in this photo? Faces come largest first, and a stranger's `label` is null.

    An identify-only key gets no candidate but the one that matched.
    """
    rate = _permitted_rate(call, false_match_rate)
    return await identified(call, await _image(call), search, top, rate)


@router.post("/verify", openapi_extra=takes(VerifyForm))
@allow("identify")
async def verify(
    call: Call, search: SearchOptions, false_match_rate: Rate = None
) -> schemas.Verification:
    """Is the face in `image` the one in `other`, or the person enrolled as `label`?

    For an identify-only key, a label that is not enrolled is just no match, and no match scores 0.
    """
    rate = _permitted_rate(call, false_match_rate)
    form = validated(VerifyForm, await call.fields(files=2))
    if bool(form.other) == bool(form.label):
        raise invalid("Send `image` with either `other` or `label`.")
    one = replace(search, face="auto") if search.face is None else search
    faces, gallery = await call.some_faces(form.image, one), call.gallery
    if form.label:
        compare = gallery.verify_person if call.grant.allows("manage") else gallery.verify_claim
        result = await call.errand(lambda: compare(faces, form.label, rate=rate))
    else:
        other = replace(one, face="auto") if isinstance(one.face, int) else one
        [reference] = await call.some_faces(form.other, other)
        result = await call.errand(lambda: gallery.verify_images(faces, reference, rate=rate))
    face = result.faces[0]
    call.context.metrics.count_faces("verify", ["match" if face.match else "no_match"])
    return schemas.Verification.model_validate({**vars(face), "model": result.model})


@router.post("/detect", openapi_extra=takes(ImageForm, whole="image/*"))
@allow("identify", gallery=False)
async def detect(call: Call, search: SearchOptions) -> schemas.Detection:
    """Where the faces are, largest first, and how good each is for recognition."""
    faces = await call.detect(await _image(call), search)
    return schemas.Detection.model_validate({"faces": faces})


async def identified(
    call: Call, image: bytes, search: Search, top: int, rate: float | None = None
) -> Identification:
    """An identification, holding only the names that the caller's key may see."""
    found = await call.faces(image, search)
    result = await call.errand(lambda: call.gallery.identify(found, top=top, rate=rate))
    call.context.metrics.count_faces("identify", (f.reason or "match" for f in result.faces))
    if call.grant.allows("manage"):
        return result
    faces = [
        replace(face, candidates=[Candidate(face.label, face.score)] if face.label else [])
        for face in result.faces
    ]
    return replace(result, faces=faces)


def _permitted_rate(call: Call, rate: float | None) -> float | None:
    """An identify-only key may only tighten the rate, or strangers' photos would draw out names."""
    loosest = call.context.service.rate
    if rate is not None and rate > loosest and not call.grant.allows("manage"):
        message = f"An identify-only key may ask for a false_match_rate of {loosest:g} at most."
        raise Refusal(403, "forbidden", message)
    return rate


async def _image(call: Call) -> bytes:
    if call.is_multipart:
        return validated(ImageForm, await call.fields(files=1)).image
    if image := await call.whole_image():
        return image
    raise invalid("Send a photo as the form field `image`, or as the whole body.")
