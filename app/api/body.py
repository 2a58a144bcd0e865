"""Reads a request's body as a multipart form, and limits its size."""

from collections.abc import AsyncIterator

from python_multipart.multipart import parse_options_header

from app.api.errors import invalid
from app.api.request import ApiRequest
from app.api.uploads.multipart import Part, parse_parts
from app.resources import MEGABYTE

MAX_FORM_FIELDS = 33


def limit_body(request: ApiRequest, max_bytes: int) -> None:
    """Refuse a body of more bytes than this, at once if the client announces its length."""
    request.upload.limit = min(request.upload.limit, max_bytes)
    request.upload.check_size(int(request.headers.get("content-length", 0)))


def is_multipart(request: ApiRequest) -> bool:
    return parse_options_header(request.headers.get("content-type"))[0] == b"multipart/form-data"


def read_parts(request: ApiRequest) -> AsyncIterator[Part]:
    """Yield the parts of a multipart form as they arrive."""
    if not is_multipart(request):
        raise invalid("Send the body as multipart/form-data, as `curl -F` does.")
    boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary", b"")
    return parse_parts(request.stream(), boundary, request.context.settings.max_file_mb * MEGABYTE)


async def read_form(request: ApiRequest, files: int) -> dict[str, bytes]:
    """Read a multipart form with room for so many files. A blank field counts as left out."""
    limit_body(request, (files * request.context.settings.max_file_mb + 1) * MEGABYTE)
    fields: dict[str, bytes] = {}
    async for part in read_parts(request):
        if part.name in fields or len(fields) >= MAX_FORM_FIELDS:
            raise invalid(f"`{part.name[:64]}` is one field too many: send each just once.")
        fields[part.name] = part.data
    return {name: data for name, data in fields.items() if data}


async def read_file(request: ApiRequest, usage: str) -> bytes:
    """Read a body that is one file. `usage` is the error's message if it is empty."""
    limit_body(request, request.context.settings.max_file_mb * MEGABYTE)
    if data := await request.body():
        return data
    raise invalid(usage)
