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
from app.api.workers import Permit, Workers
from app.service.gallery import Gallery
from app.service.service import Service
from app.settings import MEGABYTE, Settings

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
    def __init__(self, request: Request, upload: Body, grant: Grant, gallery_name: str) -> None:
        super().__init__(request.scope, upload.receive)
        self.context: Context = request.app.state.context
        self.stages: dict[str, float] = request.scope["state"]["stages"]
        self.upload, self.grant, self.gallery_name = upload, grant, gallery_name
        self.media_type, self._media_options = parse_options_header(
            self.headers.get("content-type")
        )
        self.is_multipart = self.media_type == b"multipart/form-data"

    @property
    def gallery(self) -> Gallery:
        """Use it only inside `probe`, `bulk` or `errand`: the service blocks."""
        return self.context.service.gallery(self.gallery_name)

    async def probe(self, work: Callable[[], T], *images: bytes) -> T:
        """Do urgent work that decodes these images."""
        workers = self.context.workers
        return await workers.probes.run(work, self.stages, workers.decoding.room_for(*images))

    async def bulk(self, work: Callable[[], T], permit: Permit | None = None) -> T:
        return await self.context.workers.bulk.run(work, self.stages, permit)

    async def errand(self, work: Callable[[], T]) -> T:
        return await self.context.workers.errands.run(work, self.stages)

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
