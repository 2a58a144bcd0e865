"""Reads an enrolment's form, prepares each photo as it arrives, and then stores them together.

A request may therefore be far larger than memory, and still be one change.
"""

from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import cycle

from pydantic_core import from_json

from app.api.body import MAX_ESCAPED_BYTES, read_parts
from app.api.errors import ApiError, invalid, too_many_files
from app.api.request import ApiRequest
from app.api.uploads.multipart import Part
from app.service.enrolment import Photo, Prepared
from app.service.labels import Metadata, valid_metadata
from app.service.results import Enrolled, Enrolment
from model.options import DetectOptions

KEPT_BYTES_PER_PHOTO = 32 * 1024  # its crop and views, until the change is made
MAX_LABEL_BYTES = 1024


async def enrol(
    request: ApiRequest, options: DetectOptions, create: bool, skip_stored: bool
) -> Enrolment:
    request.upload.remedy = "To send more, put each `label` before its images."
    form = _Form(request, create)
    prepared: list[Prepared | Enrolled] = []
    # An index asks for one particular face, which need not be the one that was stored before.
    look_up = skip_stored and not isinstance(options.face, int)
    async for photo in form.photos():
        find = partial(request.gallery.already_enrolled, photo)
        known = await request.run_bulk(find) if look_up else None
        prepared.append(known or await request.prepare(photo, options))
        request.upload.release(max(len(photo.data) - KEPT_BYTES_PER_PHOTO, 0))
    return await request.run_bulk(
        lambda: request.gallery.enrol(
            prepared, form.metadata_by_label(), create=create, skip_stored=skip_stored
        )
    )


class _Form:
    """Pairs images with labels, and labels with metadata, and checks them before the slow work."""

    def __init__(self, request: ApiRequest, create: bool) -> None:
        self._request, self._settings = request, request.context.settings
        self._create = create
        self._labels: list[str] = []
        self._metadata: list[Metadata] = []
        self._waiting: deque[tuple[int, Part]] = deque()  # images, with their places in the form
        self._images = 0

    async def photos(self) -> AsyncIterator[Photo]:
        """Yield each image with its label.

        A small upload is read and checked whole first. A large one yields each image as soon as
        its label is known, so that the image's memory is freed.
        """
        upload, labels, waiting = self._request.upload, self._labels, self._waiting
        assumed_one_label = False
        async for part in read_parts(self._request):
            self._add(part)
            large = upload.held > upload.limit // 8
            while large and waiting:
                index, _ = waiting[0]
                if index >= len(labels):
                    # The image's own label may still follow it. But if another image has come
                    # instead, and there is just one label, that label is taken to be for them all.
                    if len(waiting) == 1 or len(labels) != 1:
                        break
                    assumed_one_label = True
                photo = self._take()
                await self._check({photo.label: {}})
                yield photo

        if not self._images or len(labels) not in (1, self._images):
            raise invalid(
                "Send at least one file as `images`, and one `label` for all or one for each. "
                f"This request has {self._images} images and {len(labels)} labels."
            )
        if assumed_one_label and len(labels) > 1:
            raise invalid("In a request this large, put each `label` before its image.")
        await self._check(self.metadata_by_label())
        while waiting:
            yield self._take()

    def metadata_by_label(self) -> dict[str, Metadata]:
        """Give every label its metadata. Where a label comes again, its later keys win."""
        if len(self._metadata) not in (0, 1, len(self._labels)):
            raise invalid(
                "Send one `metadata` for all the labels, or one for each. This request has "
                f"{len(self._labels)} labels and {len(self._metadata)} of `metadata`."
            )
        merged: dict[str, Metadata] = {}
        for label, added in zip(self._labels, cycle(self._metadata or [{}])):
            merged.setdefault(label, {}).update(added)
        return merged

    def _add(self, part: Part) -> None:
        if part.name == "label":
            self._labels.append(_label(part))
        elif part.name == "metadata":
            self._metadata.append(_metadata(part, self._settings.max_metadata_bytes))
        elif part.name != "images":
            raise invalid(
                f"There is no field `{part.name[:64]}` here. "
                "Send `label`, `images` and, if you like, `metadata`."
            )
        elif not part.is_blank:
            self._waiting.append((self._images, part))
            self._images += 1
        max_files = self._settings.max_files
        if max(self._images, len(self._labels), len(self._metadata)) > max_files:
            raise too_many_files(max_files)

    def _take(self) -> Photo:
        index, part = self._waiting.popleft()
        label = self._labels[index if index < len(self._labels) else 0]
        return Photo(label, part.data, part.filename or "")

    async def _check(self, metadata: dict[str, Metadata]) -> None:
        check = partial(self._request.gallery.check_enrolment, metadata, create=self._create)
        await self._request.run_bulk(check)


def _metadata(part: Part, max_bytes: int) -> Metadata:
    """Read a field that holds a JSON object. A blank one is an empty object."""
    if len(part.data) > MAX_ESCAPED_BYTES * max_bytes:
        raise ApiError("metadata_too_large", f"Metadata may take {max_bytes} bytes at most.")
    with suppress(ValueError):
        if isinstance(metadata := from_json(part.data or b"{}", allow_inf_nan=False), dict):
            return valid_metadata(metadata, max_bytes)
    raise ApiError("bad_metadata", '`metadata` must be a JSON object, such as {"team": "Sales"}.')


def _label(part: Part) -> str:
    try:
        if len(part.data) <= MAX_LABEL_BYTES:
            return part.data.decode()
    except UnicodeDecodeError:
        raise ApiError("bad_label", "A label must be text in UTF-8.") from None
    raise ApiError("bad_label", "This label is far too long.")
