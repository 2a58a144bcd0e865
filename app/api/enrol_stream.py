"""The photos of one enrolment, each prepared as it arrives and then all stored together.

A request may therefore be far larger than memory, and still be one change.
"""

from collections import deque
from collections.abc import AsyncIterator
from functools import partial

from app.api.call import Call
from app.api.multipart import Part
from app.api.refusals import Refusal, invalid
from app.service.options import Photo, Search
from app.service.results import Enrolment

KEPT_PER_PHOTO = 32 * 1024  # its crop and views, until the change is made
LONGEST_FIELD = 1024


async def enrol(call: Call, search: Search) -> Enrolment:
    call.upload.remedy = "To send more, put each `label` before its images."
    prepared, labels = [], set[str]()
    async for photo in _labelled(call):
        if photo.label not in labels:  # refuse a bad label before the slow work
            await call.bulk(partial(call.gallery.check_label, photo.label))
            labels.add(photo.label)
        prepared.append(await call.prepare(photo, search))
        call.upload.hold(call.upload.held - max(len(photo.data) - KEPT_PER_PHOTO, 0))
    return await call.bulk(lambda: call.gallery.enrol(prepared))


async def _labelled(call: Call) -> AsyncIterator[Photo]:
    """Pair images with labels, in any order; a large upload's as soon as the label is plain."""
    labels: list[str] = []
    waiting: deque[tuple[int, Part]] = deque()
    images, assumed_one_label = 0, False
    max_files = call.context.settings.max_files

    def take() -> Photo:
        index, part = waiting.popleft()
        label = labels[index if index < len(labels) else 0]
        return Photo(label, part.data, part.filename or "")

    async for part in call.parts():
        if part.name == "label":
            labels.append(_text(part))
        elif part.name != "images":
            raise invalid(f"There is no field `{part.name[:64]}` here. Send `label` and `images`.")
        elif part.data or part.filename:  # a browser sends an empty part for no file
            waiting.append((images, part))
            images += 1
        if max(images, len(labels)) > max_files:
            raise Refusal(413, "too_many_files", f"Send {max_files} images a request at most.")

        large = call.upload.held > call.upload.limit // 8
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
        if len(part.data) <= LONGEST_FIELD:
            return part.data.decode()
    except UnicodeDecodeError:
        raise Refusal(422, "bad_label", "A label must be text in UTF-8.") from None
    raise Refusal(422, "bad_label", "This label is far too long.")
