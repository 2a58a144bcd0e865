"""CompreFace's routes that take a photo and store nothing: recognise, detect and verify."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from app.api.authenticated_route import allow
from app.api.errors import ApiError
from app.api.request import ApiRequest
from app.compreface.boxes import padded
from app.compreface.protocol import Json, Options, make_router, read_images
from app.compreface.similarity import similarity
from app.service.results import Identified, Verification
from model.face import Face

MAX_PREDICTIONS = 100
NOBODY = "unknown"

router = make_router()


@router.post("/api/v1/recognition/recognize")
@allow("identify")
async def recognize(request: ApiRequest) -> Json:
    [image], options = await read_images(request, "file")
    top = min(options.prediction_count, MAX_PREDICTIONS)
    faces, found = await request.identify(image, options.detection(request), top)
    result = [
        _face(request, face, options)
        | {"subjects": _subjects(identified, found.threshold) if found.model.faces else []}
        for face, identified in zip(faces, found.faces, strict=True)
    ]
    return _answer(request, result, options)


@router.post("/api/v1/detection/detect")
@allow("identify", gallery=False)
async def detect(request: ApiRequest) -> Json:
    [image], options = await read_images(request, "file")
    faces = await request.detect(image, options.detection(request))
    return _answer(request, [_face(request, face, options) for face in faces], options)


@router.post("/api/v1/recognition/faces/{image_id}/verify")
@allow("manage")  # the answer names the image's subject, match or no match
async def verify_example(request: ApiRequest, image_id: str) -> Json:
    [image], options = await read_images(request, "file")
    subject = await request.run_io(request.gallery.label_of, image_id)
    faces = await request.analyse(image, replace(options.detection(request), required=True))
    verify = partial(request.gallery.verify_face, face_id=image_id)
    result = [
        await _verified(request, face, verify, options)
        | {"subject": NOBODY if face.liveness_failure else subject}
        for face in faces
    ]
    return _answer(request, result, options)


@router.post("/api/v1/verification/verify")
@allow("identify")
async def verify(request: ApiRequest) -> Json:
    """Compare two photos. A liveness key checks both, since either may be the camera's."""
    [source, target], options = await read_images(request, "source_image", "target_image")
    detection = replace(options.detection(request), required=True)
    faces = await request.analyse(target, detection)
    [reference] = await request.analyse(source, replace(detection, face="only"))
    verify = partial(request.gallery.verify_photo, others=[reference])
    comparison = {
        "source_image_face": _face(request, reference, options),
        "face_matches": [await _verified(request, face, verify, options) for face in faces],
    }
    return _answer(request, [comparison], options)


def _subjects(face: Identified, threshold: float) -> list[Json]:
    """List a face's candidates. There is always one, as Viseron takes the first unchecked."""
    return [
        {
            "subject": candidate.label,
            "similarity": similarity(candidate.score, threshold, candidate.label == face.label),
        }
        for candidate in face.candidates
    ] or [{"subject": NOBODY, "similarity": 0.0}]


async def _verified(
    request: ApiRequest, face: Face, verify: Callable[[list[Face]], Verification], options: Options
) -> Json:
    verdict = await request.verify([face], verify)
    score = similarity(verdict.score, verdict.threshold, verdict.match)
    return _face(request, face, options) | {"similarity": score}


def _face(request: ApiRequest, face: Face, options: Options) -> Json:
    box = padded(face.box, face.picture_size)
    answer: Json = {"box": {"probability": round(face.confidence, 5), **vars(box)}}
    if "landmarks" in map(str.strip, options.face_plugins.split(",")):
        answer["landmarks"] = [[round(x), round(y)] for x, y in face.landmarks.tolist()]
    if options.status:
        answer["execution_time"] = {
            plugin: round(1e3 * request.stages.get(stage, 0), 1)
            for plugin, stage in (("detector", "find"), ("calculator", "match"))
        }
    return answer


def _answer(request: ApiRequest, result: list[Json], options: Options) -> Json:
    if not result:
        raise ApiError("no_face", "No face is found in the given image.")
    if not options.status:
        return {"result": result}
    version = f"facecca.{request.context.service.engine.name}"
    return {"result": result, "plugins_versions": {"detector": version, "calculator": version}}
