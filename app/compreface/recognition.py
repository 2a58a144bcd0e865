"""CompreFace's routes that look at a photo: recognise, detect and verify."""

from dataclasses import replace

from app.api.call import Call
from app.api.gate import allow
from app.api.refusals import Refusal
from app.api.routes.recognition import identified
from app.compreface.boxes import Size, padded, picture_size
from app.compreface.dialect import Json, Options, make_router, read_images
from app.compreface.similarity import similarity
from app.service.results import Identified, Located, Verified

MOST_PREDICTIONS = 100

router = make_router()


@router.post("/api/v1/recognition/recognize")
@allow("identify")
async def recognize(call: Call) -> Json:
    [image], options = await read_images(call, "file")
    top = min(options.prediction_count, MOST_PREDICTIONS)
    found = await identified(call, image, options.search(call), top)
    size = await picture_size(call, image)
    faces = [
        _face(call, face, size, options)
        | {"subjects": _subjects(face, found.threshold) if found.model.faces else []}
        for face in found.faces
    ]
    return _answer(call, faces, options)


@router.post("/api/v1/detection/detect")
@allow("identify", gallery=False)
async def detect(call: Call) -> Json:
    [image], options = await read_images(call, "file")
    found = await call.detect(image, options.search(call))
    size = await picture_size(call, image)
    return _answer(call, [_face(call, face, size, options) for face in found], options)


@router.post("/api/v1/recognition/faces/{image_id}/verify")
@allow("manage")  # the answer names the image's subject, match or no match
async def verify_example(call: Call, image_id: str) -> Json:
    [image], options = await read_images(call, "file")
    probes = await call.some_faces(image, options.search(call))
    found = await call.errand(lambda: call.gallery.verify_face(probes, image_id))
    size = await picture_size(call, image)
    faces = [
        _verified(call, face, size, options) | {"subject": found.label} for face in found.faces
    ]
    return _answer(call, faces, options)


@router.post("/api/v1/verification/verify")
@allow("identify")
async def verify(call: Call) -> Json:
    [source, target], options = await read_images(call, "source_image", "target_image")
    search = options.search(call)
    probes = await call.some_faces(target, search)
    [reference] = await call.some_faces(source, replace(search, face="only"))
    found = await call.errand(lambda: call.gallery.verify_images(probes, reference))
    assert found.reference
    source_size, target_size = await picture_size(call, source), await picture_size(call, target)
    comparison = {
        "source_image_face": _face(call, found.reference, source_size, options),
        "face_matches": [_verified(call, face, target_size, options) for face in found.faces],
    }
    return _answer(call, [comparison], options)


def _subjects(face: Identified, threshold: float) -> list[Json]:
    """Viseron takes the first without looking, so there is one even if names are withheld."""
    return [
        {
            "subject": candidate.label,
            "similarity": similarity(candidate.score, threshold, candidate.label == face.label),
        }
        for candidate in face.candidates
    ] or [{"subject": "unknown", "similarity": 0.0}]


def _verified(call: Call, face: Verified, size: Size, options: Options) -> Json:
    return _face(call, face, size, options) | {
        "similarity": similarity(face.score, face.threshold, face.match)
    }


def _face(call: Call, face: Located, size: Size, options: Options) -> Json:
    box = padded(face.box, size)
    answer: Json = {"box": {"probability": round(face.confidence, 5), **box._asdict()}}
    if "landmarks" in map(str.strip, options.face_plugins.split(",")):
        answer["landmarks"] = [[round(x), round(y)] for x, y in face.landmarks]
    if options.status:
        answer["execution_time"] = {
            plugin: round(1e3 * call.stages.get(stage, 0), 1)
            for plugin, stage in (("detector", "find"), ("calculator", "match"))
        }
    return answer


def _answer(call: Call, result: list[Json], options: Options) -> Json:
    if not result:
        raise Refusal(400, "no_face", "No face is found in the given image.")
    if not options.status:
        return {"result": result}
    version = f"facecca.{call.context.service.engine.name}"
    return {"result": result, "plugins_versions": {"detector": version, "calculator": version}}
