"""Reads a request's body as a form, whether multipart, JSON or one bare file, within its limits."""

import asyncio
import codecs
import io
import re
from collections.abc import AsyncIterator
from dataclasses import replace

from python_multipart.multipart import parse_options_header

from app.api.errors import invalid
from app.api.request import ApiRequest
from app.api.uploads.base64_files import decoded_if_valid, looks_like_base64
from app.api.uploads.json_form import MAX_TEXT_PER_BYTE, JsonForm
from app.api.uploads.multipart import FILE_FIELDS, Part, parse_parts
from app.resources import MEGABYTE
from app.settings import Settings

MAX_FORM_FIELDS = 33
MAX_ESCAPED_BYTES = 6  # what JSON may spend on one byte, as in \u0041
USAGE = (
    "Send the body as multipart/form-data, as `curl -F` does, or as a JSON object with each file "
    "in base64."
)

_URL_ENCODED = re.compile(rf"({'|'.join(FILE_FIELDS)}|label|metadata)=".encode())


def max_json_bytes(settings: Settings) -> int:
    """Return the most that JSON with no files in it may take."""
    return MEGABYTE + MAX_ESCAPED_BYTES * settings.max_metadata_bytes


def limit_body(request: ApiRequest, max_bytes: int, *, sent_per_byte: int = 1) -> None:
    """Refuse a body of more bytes than this, at once if the client announces its length.

    `sent_per_byte` allows for an encoding, such as base64, that takes more to send than to keep.
    """
    request.upload.limit = min(request.upload.limit, max_bytes)
    request.upload.check_size(int(request.headers.get("content-length", 0)) // sent_per_byte)


def is_multipart(request: ApiRequest) -> bool:
    return _media_type(request) == "multipart/form-data"


async def read_parts(request: ApiRequest, whole: str | None = None) -> AsyncIterator[Part]:
    """Yield a form's parts as they arrive. A body that is one file is the field named `whole`."""
    parts = _multipart(request) if is_multipart(request) else _json_or_file(request, whole)
    async for part in parts:
        if part.name in FILE_FIELDS and looks_like_base64(part.data):
            sent = len(part.data)
            part = replace(part, data=await asyncio.to_thread(decoded_if_valid, part.data))
            request.upload.release(sent - len(part.data))
        yield part


async def read_form(request: ApiRequest, files: int, whole: str | None = None) -> dict[str, bytes]:
    """Read a form that may hold up to `files` files. A blank field counts as left out."""
    limit = (files * request.context.settings.max_file_mb + 1) * MEGABYTE
    limit_body(request, limit, sent_per_byte=MAX_TEXT_PER_BYTE if _says_json(request) else 1)
    fields: dict[str, bytes] = {}
    async for part in read_parts(request, whole):
        if part.name in fields or len(fields) >= MAX_FORM_FIELDS:
            raise invalid(f"`{part.name[:64]}` is one field too many: send each just once.")
        fields[part.name] = part.data
    return {name: data for name, data in fields.items() if data}


def _multipart(request: ApiRequest) -> AsyncIterator[Part]:
    boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary", b"")
    return parse_parts(request.stream(), boundary, request.context.settings.max_file_mb * MEGABYTE)


async def _json_or_file(request: ApiRequest, whole: str | None) -> AsyncIterator[Part]:
    """Tell JSON from a file by its first bytes, since clients often name the wrong type."""
    settings = request.context.settings
    max_file_bytes = settings.max_file_mb * MEGABYTE
    if whole and not _says_json(request):
        limit_body(request, max_file_bytes)
    stream = request.stream()
    first = await anext(stream)
    start = first.removeprefix(codecs.BOM_UTF8).lstrip()

    async def chunks(first: bytes) -> AsyncIterator[bytes]:
        yield first
        async for chunk in stream:
            yield chunk

    if start.startswith(b"{"):
        release = request.upload.release
        form = JsonForm(chunks(start), max_file_bytes, max_json_bytes(settings), release)
        async for part in form.parts():
            yield part
    elif _URL_ENCODED.match(start):
        raise invalid(f"This is a URL-encoded form, as `curl -d` sends. {USAGE}")
    elif not whole or start.startswith(b"["):
        raise invalid(USAGE)
    elif not first:
        raise invalid(
            f"The body is empty. Send the field `{whole}`, or the file as the whole body."
        )
    else:
        limit_body(request, max_file_bytes)
        file = io.BytesIO()
        async for chunk in chunks(first):
            file.write(chunk)
        yield Part(whole, None, file.getvalue())


def _says_json(request: ApiRequest) -> bool:
    return _media_type(request) == "application/json"


def _media_type(request: ApiRequest) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
