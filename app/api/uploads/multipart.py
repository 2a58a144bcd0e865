"""Parses multipart/form-data into a stream of parts in memory.

Starlette's reader would put large photos in temporary files, and accepts a body cut short.
"""

import io
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.api.errors import ApiError, too_large

FILE_FIELDS = ("image", "other", "images", "video")


@dataclass(frozen=True)
class Part:
    """One field of a form."""

    name: str
    filename: str | None
    data: bytes

    @property
    def is_blank(self) -> bool:
        """Whether it has neither content nor a file name, as when a browser has no file to send."""
        return not (self.data or self.filename)


def file_too_large(name: str, limit: int) -> ApiError:
    error = too_large(f"A file in `{name[:64]}`", limit, "Send a smaller copy.")
    error.details["photo"] = name[:64]
    return error


async def parse_parts(
    chunks: AsyncIterator[bytes], boundary: bytes, max_part_bytes: int
) -> AsyncIterator[Part]:
    """Yield each part once it is whole. Raises after the last one if the body ends early."""
    collector = _Collector(max_part_bytes)
    callbacks: Any = {name: getattr(collector, name) for name in _CALLBACKS}
    try:
        parser = MultipartParser(boundary, callbacks)
        async for chunk in chunks:
            parser.write(chunk)
            while collector.parts:
                yield collector.parts.popleft()
    except FormParserError:
        cause = "The multipart body does not fit its Content-Type header."
    else:
        if collector.ended:
            return
        cause = "The multipart body is cut short."
    raise ApiError("bad_multipart", f"{cause} Nothing was changed. Send it again.")


class _Collector:
    """Builds whole parts from the pieces that the parser passes to its callbacks."""

    def __init__(self, max_part_bytes: int) -> None:
        self.parts: deque[Part] = deque()
        self.ended = False
        self._max_part_bytes = max_part_bytes
        self._header = self._value = b""
        self._name = ""
        self._filename: str | None = None
        self._data = io.BytesIO()

    def on_header_field(self, chunk: bytes, start: int, end: int) -> None:
        self._header += chunk[start:end]

    def on_header_value(self, chunk: bytes, start: int, end: int) -> None:
        self._value += chunk[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            options = parse_options_header(self._value)[1]
            self._name = options.get(b"name", b"").decode(errors="replace")
            if b"filename" in options:
                self._filename = options[b"filename"].decode(errors="replace")
        self._header = self._value = b""

    def on_part_data(self, chunk: bytes, start: int, end: int) -> None:
        self._data.write(memoryview(chunk)[start:end])
        if self._data.tell() > self._max_part_bytes:
            raise file_too_large(self._name, self._max_part_bytes)

    def on_part_end(self) -> None:
        self.parts.append(Part(self._name, self._filename, self._data.getvalue()))
        self._name, self._filename, self._data = "", None, io.BytesIO()

    def on_end(self) -> None:
        self.ended = True


_CALLBACKS = [name for name in vars(_Collector) if name.startswith("on_")]
