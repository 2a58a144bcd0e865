"""One admitted request, as a route sees it: its key's grant, its gallery and its body."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from python_multipart.multipart import parse_options_header

from app.api.auth.keys import Grant, Keys
from app.api.errors import ApiError, as_request_error, invalid
from app.api.monitoring.metrics import Metrics
from app.api.pools import Permit, Pool, Pools
from app.api.uploads.budget import Body, UploadBudget
from app.api.uploads.multipart import Part, read_parts
from app.resources import MEGABYTE
from app.service.enrolment import Photo, Prepared, prepare
from app.service.gallery import Gallery
from app.service.results import Identification
from app.service.service import Service
from app.settings import Settings
from model.face import Face
from model.options import DetectOptions

T = TypeVar("T")
Form = TypeVar("Form", bound=BaseModel)


@dataclass(frozen=True)
class Context:
    """What all requests share."""

    settings: Settings
    service: Service
    keys: Keys
    pools: Pools
    upload_budget: UploadBudget
    metrics: Metrics


class ApiRequest(Request):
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

    async def bulk(self, work: Callable[[], T], permit: Permit | None = None) -> T:
        return await self._run(self.context.pools.bulk, work, permit)

    async def run_io(self, work: Callable[[], T]) -> T:
        return await self._run(self.context.pools.errands, work)

    async def analyse(self, image: bytes, options: DetectOptions) -> list[Face]:
        """Find and describe a photo's faces, largest first."""
        pools, analyser = self.context.pools, self.context.service.analyser
        work = partial(analyser.analyse, image, options)
        return await self._run(pools.probes, work, pools.decoding.room_for(image))

    async def detect(self, image: bytes, options: DetectOptions) -> list[Face]:
        """Analyse a photo for a route that will not use the gallery, which would check the key."""
        faces = await self.analyse(image, options)
        await self.run_io(self.gallery.check_access)
        return faces

    async def identify(
        self, faces: list[Face], top: int, rate: float | None = None
    ) -> Identification:
        """Name faces, telling only the names that the key may see."""
        conceal = not self.grant.allows("manage")
        work = partial(self.gallery.identify, faces, top=top, rate=rate, conceal=conceal)
        answer = await self.run_io(work)
        self.context.metrics.count_faces("identify", (f.reason or "match" for f in answer.faces))
        return answer

    async def prepare(self, photo: Photo, options: DetectOptions) -> Prepared:
        """Get a photo ready for enrolment."""

        def work() -> Prepared:
            self.gallery.check_access()
            return prepare(self.context.service.analyser, photo, options)

        return await self.bulk(work, self.context.pools.turn(photo.data))

    async def _run(self, pool: Pool, work: Callable[[], T], permit: Permit | None = None) -> T:
        if not self._under_way:  # a request is turned away at its first step, or not at all
            pool.refuse_if_full(self._tenant)
            self._under_way = True
        return await pool.run(work, self._tenant, self.stages, permit)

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
            raise ApiError(400, "bad_json", f"The body is not valid JSON: {error}.") from None


def validated(form: type[Form], fields: object) -> Form:
    try:
        return form.model_validate(fields)
    except ValidationError as error:
        raise as_request_error(error) from None
