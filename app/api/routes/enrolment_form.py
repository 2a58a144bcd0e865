"""Reads an enrolment's form, prepares each photo as it arrives, and then stores them together.

A request may therefore be far larger than memory, and still be one change.
"""

from collections import deque
from collections.abc import AsyncIterator
from functools import partial

from app.api.body import read_parts
from app.api.errors import ApiError, invalid
from app.api.request import ApiRequest
from app.api.uploads.multipart import Part
from app.service.enrolment import Photo
from app.service.results import Enrolment
from model.options import DetectOptions

KEPT_BYTES_PER_PHOTO = 32 * 1024  # its crop and views, until the change is made
MAX_LABEL_BYTES = 1024


async def enrol(request: ApiRequest, options: DetectOptions) -> Enrolment:
    request.upload.remedy = "To send more, put each `label` before its images."
    prepared, labels = [], set[str]()
    async for photo in _labelled(request):
        if photo.label not in labels:  # refuse a bad label before the slow work
            await request.run_bulk(partial(request.gallery.check_label, photo.label))
            labels.add(photo.label)
        prepared.append(await request.prepare(photo, options))
        request.upload.hold(request.upload.held - max(len(photo.data) - KEPT_BYTES_PER_PHOTO, 0))
    return await request.run_bulk(lambda: request.gallery.enrol(prepared))


async def _labelled(request: ApiRequest) -> AsyncIterator[Photo]:
    """Yield each image with its label: at the end, or in a large upload once that is known."""
    labels: list[str] = []
    waiting: deque[tuple[int, Part]] = deque()
    images, assumed_one_label = 0, False
    max_files = request.context.settings.max_files

    def take() -> Photo:
        index, part = waiting.popleft()
        label = labels[index if index < len(labels) else 0]
        return Photo(label, part.data, part.filename or "")

    async for part in read_parts(request):
        if part.name == "label":
            labels.append(_text(part))
        elif part.name != "images":
            raise invalid(f"There is no field `{part.name[:64]}` here. Send `label` and `images`.")
        elif part.data or part.filename:  # a browser sends an empty part for no file
            waiting.append((images, part))
            images += 1
        if max(images, len(labels)) > max_files:
            raise ApiError("too_many_files", f"Send {max_files} images a request at most.")

        large = request.upload.held > request.upload.limit // 8
        while large and waiting and waiting[0][0] < len(labels):
            yield take()
        while large and len(waiting) > 1 and len(labels) == 1:
            assumed_one_label = True
            yield take()

    if not images or len(labels) not in (1, images):
        raise invalid(
            "Send at least one file as `images`, and one `label` for all or one for each. "
            f"This request has {images} images and {len(labels)} labels."
        )
    if assumed_one_label and len(labels) > 1:
        raise invalid("In a request this large, put each `label` before its image.")
    while waiting:
        yield take()


def _text(part: Part) -> str:
    try:
        if len(part.data) <= MAX_LABEL_BYTES:
            return part.data.decode()
    except UnicodeDecodeError:
        raise ApiError("bad_label", "A label must be text in UTF-8.") from None
    raise ApiError("bad_label", "This label is far too long.")
