"""CompreFace's routes for subjects and their examples, which are our people and faces."""

import math
from dataclasses import replace

from fastapi import Response

from app.api.authenticated_route import allow
from app.api.errors import ApiError, invalid
from app.api.request import ApiRequest
from app.compreface.protocol import (
    Json,
    make_router,
    read_images,
    read_json,
    read_options,
    text_field,
)
from app.error_codes import LIMIT_CODES
from app.service.enrolment import Photo
from app.service.errors import NotFound
from app.service.gallery import Gallery
from app.service.labels import trimmed
from app.service.results import Page, StoredFace

SUBJECTS, FACES = "/api/v1/recognition/subjects", "/api/v1/recognition/faces"

router = make_router()


@router.get(SUBJECTS)
@router.get(f"{SUBJECTS}/")
@allow("manage")
async def list_subjects(request: ApiRequest) -> Json:
    everyone = await request.run_io(request.gallery.people)
    return {"subjects": [person.label for person in everyone.items]}


@router.post(SUBJECTS, status_code=201)
@router.post(f"{SUBJECTS}/", status_code=201)
@allow("manage")
async def add_subject(request: ApiRequest) -> Json:
    subject = text_field(await read_json(request), "subject")
    return {"subject": (await request.run_io(request.gallery.create_person, subject)).label}


@router.put(SUBJECTS + "/{subject}")
@allow("manage")
async def rename_subject(request: ApiRequest, subject: str) -> Json:
    wanted = trimmed(text_field(await read_json(request), "subject"))

    def rename(gallery: Gallery) -> bool:
        old, taken = _label(gallery, subject), _label(gallery, wanted)
        new = wanted if taken == old else taken  # a subject may change its own case
        return gallery.update_person(old, new_label=new, merge=True).label != old

    return {"updated": await request.run_io(rename, request.gallery)}


@router.delete(SUBJECTS + "/{subject}")
@allow("manage")
async def delete_subject(request: ApiRequest, subject: str) -> Json:
    gallery = request.gallery
    person = await request.run_io(lambda: gallery.delete_person(_label(gallery, subject)))
    return {"subject": person.label}


@router.delete(SUBJECTS)
@router.delete(f"{SUBJECTS}/")
@allow("manage")
async def delete_all_subjects(request: ApiRequest) -> Json:
    if not request.context.settings.compreface_delete_all:
        raise ApiError(
            "forbidden",
            "This would delete everybody, and the Python SDK sends it for an empty name. "
            "If that is what you want, start the server with FACECCA_COMPREFACE_DELETE_ALL=1.",
        )
    return {"deleted": await request.run_io(request.gallery.delete_everyone)}


@router.post(FACES, status_code=201)
@allow("manage")
async def add_example(request: ApiRequest) -> Json:
    [image], options = await read_images(request, "file")
    if options.subject is None and "subject" not in request.query_params:
        raise ApiError("missing_option", "The option `subject` is missing.")
    photo = Photo(options.subject or "", image)
    prepared = await request.prepare(photo, replace(options.detection(request), face="only"))
    enrolment = await request.run_bulk(lambda: request.gallery.enrol([prepared], any_case=True))
    request.context.metrics.count_enrolment(enrolment)
    if enrolment.rejected:
        [rejected] = enrolment.rejected
        status = 413 if rejected.code in LIMIT_CODES else 400
        raise ApiError(rejected.code, rejected.message, status)
    return {"image_id": enrolment.enrolled[0].face_id, "subject": enrolment.enrolled[0].label}


@router.get(FACES)
@allow("manage")
async def list_examples(request: ApiRequest) -> Json:
    options = read_options(request)
    start, size = options.page * options.size, options.size

    def examples() -> Page[StoredFace]:
        if options.subject is None:
            return request.gallery.faces(start, size)
        try:
            faces = request.gallery.person(_label(request.gallery, options.subject)).faces
        except NotFound:
            faces = []
        return Page(faces[start : start + size], len(faces))

    page = await request.run_io(examples)
    return {
        "faces": [_example(face) for face in page.items],
        "page_number": options.page,
        "page_size": size,
        "total_pages": math.ceil(page.total / size),
        "total_elements": page.total,
    }


@router.delete(FACES)
@allow("manage")
async def delete_examples_of_subject(request: ApiRequest) -> Json:
    """Delete a subject's faces and name, as Double Take has no other way to forget a person."""
    if not (subject := trimmed(read_options(request).subject or "")):
        raise invalid("Name the `subject` whose examples are to be deleted.")

    def forget(gallery: Gallery) -> list[StoredFace]:
        person = gallery.person(_label(gallery, subject))
        # Double Take also calls this before it retrains, and could not put the metadata back.
        if person.metadata:
            return gallery.delete_faces([face.face_id for face in person.faces])
        return gallery.delete_person(person.label).faces

    try:
        return {"deleted": len(await request.run_io(forget, request.gallery))}
    except NotFound:
        return {"deleted": 0}


@router.delete(FACES + "/{image_id}")
@allow("manage")
async def delete_example(request: ApiRequest, image_id: str) -> Json:
    return _example(await request.run_io(request.gallery.delete_face, image_id, keep_person=True))


@router.post(f"{FACES}/delete")
@allow("manage")
async def delete_examples(request: ApiRequest) -> list[Json]:
    ids = await read_json(request)
    if not isinstance(ids, list) or not all(isinstance(each, str) for each in ids):
        raise invalid("The body must be a JSON array of image ids.")
    deleted = await request.run_io(request.gallery.delete_faces, ids, keep_people=True)
    return [_example(face) for face in deleted]


@router.get(FACES + "/{image_id}/img")
@router.get("/api/v1/static/{api_key}/images/{image_id}")
@allow("manage")
async def download_example(request: ApiRequest, image_id: str) -> Response:
    image = await request.run_io(request.gallery.face_image, image_id)
    return Response(image, media_type="image/jpeg")


@router.api_route("/api/v1/{rest:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
@allow("identify")
async def anything_else(request: ApiRequest) -> None:
    raise ApiError("not_found", "There is no such route. Raw embeddings are not offered.")


def _label(gallery: Gallery, subject: str) -> str:
    """Return the enrolled spelling of a name given in any case, or else the name as it is."""
    return gallery.find_label(subject) or subject


def _example(face: StoredFace) -> Json:
    return {"image_id": face.face_id, "subject": face.label}
