"""One admitted request, as a route sees it: its key's grant, its gallery and its body."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from python_multipart.multipart import parse_options_header

from app.api.intake import Body, Intake
from app.api.keys import Grant, Keys
from app.api.metrics import Metrics
from app.api.multipart import Part, read_parts
from app.api.refusals import Refusal, as_request_error, invalid
from app.api.workers import Lane, Permit, Workers
from app.service.enrolment import Prepared, prepare
from app.service.gallery import Gallery
from app.service.options import Photo, Search
from app.service.results import Detected
from app.service.service import Service
from app.settings import MEGABYTE, Settings
from model.face import Face

T = TypeVar("T")
Form = TypeVar("Form", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """What all requests share."""

    settings: Settings
    service: Service
    keys: Keys
    workers: Workers
    intake: Intake
    metrics: Metrics


class Call(Request):
    def __init__(self, request: Request, upload: Body, grant: Grant, gallery: Gallery) -> None:
        super().__init__(request.scope, upload.receive)
        self.context: Context = request.app.state.context
        self.stages: dict[str, float] = request.scope["state"]["stages"]
        self.upload, self.grant = upload, grant
        self.gallery = gallery
        """The one that the request was admitted to. Its methods block, so call them in a lane."""
        self.media_type, self._media_options = parse_options_header(
            self.headers.get("content-type")
        )
        self.is_multipart = self.media_type == b"multipart/form-data"
        # Changes wait for each other, so they queue apart from the gallery's other requests.
        role = request.scope["route"].role
        changes = role != "identify" and self.method != "GET"
        self._tenant = "owner" if role == "owner" else gallery.id, changes
        self._under_way = False

    async def probe(self, work: Callable[[], T], *images: bytes) -> T:
        """Do urgent work that decodes these images, and needs no gallery."""
        workers = self.context.workers
        return await self._run(workers.probes, work, workers.decoding.room_for(*images))

    async def bulk(self, work: Callable[[], T], permit: Permit | None = None) -> T:
        return await self._run(self.context.workers.bulk, work, permit)

    async def errand(self, work: Callable[[], T]) -> T:
        return await self._run(self.context.workers.errands, work)

    async def faces(self, image: bytes, search: Search) -> list[Face]:
        """The faces of a photo, largest first, and perhaps none."""
        return await self.probe(lambda: self.context.service.finder.faces(image, search), image)

    async def some_faces(self, image: bytes, search: Search) -> list[Face]:
        """The faces of a photo that must have one."""
        finder = self.context.service.finder
        return await self.probe(lambda: finder.some_faces(image, search), image)

    async def detect(self, image: bytes, search: Search) -> list[Detected]:
        def work() -> list[Detected]:
            self.gallery.check_access()
            return self.context.service.detect(image, search)

        return await self.probe(work, image)

    async def prepare(self, photo: Photo, search: Search) -> Prepared:
        """Get a photo ready for enrolment."""

        def work() -> Prepared:
            self.gallery.check_access()
            return prepare(self.context.service.finder, photo, search)

        return await self.bulk(work, self.context.workers.turn(photo.data))

    async def _run(self, lane: Lane, work: Callable[[], T], permit: Permit | None = None) -> T:
        if not self._under_way:  # a request is turned away at its first step, or not at all
            lane.refuse_if_full(self._tenant)
            self._under_way = True
        return await lane.run(work, self._tenant, self.stages, permit)

    def limit_body(self, limit: int) -> None:
        """Refuse more bytes than this, at once if the client announces them."""
        self.upload.limit = min(self.upload.limit, limit)
        self.upload.expect(int(self.headers.get("content-length", 0)))

    def parts(self) -> AsyncIterator[Part]:
        if not self.is_multipart:
            raise invalid("Send the body as multipart/form-data, as `curl -F` does.")
        boundary = self._media_options.get(b"boundary", b"")
        return read_parts(self.stream(), boundary, self.context.settings.max_file_mb * MEGABYTE)

    async def fields(self, files: int) -> dict[str, bytes]:
        """A multipart form with room for so many files. A blank field counts as left out."""
        self.limit_body((files * self.context.settings.max_file_mb + 1) * MEGABYTE)
        fields: dict[str, bytes] = {}
        async for part in self.parts():
            if part.name in fields or len(fields) > 32:
                raise invalid(f"`{part.name[:64]}` is one field too many: send each just once.")
            fields[part.name] = part.data
        return {name: data for name, data in fields.items() if data}

    async def whole_image(self) -> bytes:
        self.limit_body(self.context.settings.max_file_mb * MEGABYTE)
        return await self.body()

    async def json(self) -> Any:
        """Stricter than Python's own parser, which lets in NaN and broken Unicode."""
        try:
            return from_json(await self.body(), allow_inf_nan=False)
        except ValueError as error:
            raise Refusal(400, "bad_json", f"The body is not valid JSON: {error}.") from None


def validated(form: type[Form], fields: object) -> Form:
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        raise as_request_error(error) from None
