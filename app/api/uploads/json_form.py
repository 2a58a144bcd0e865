"""Parses a JSON object into the same stream of parts as a multipart form.

An array is a field that is repeated, and a file is a text in base64. Files are decoded as they
arrive, because parsing the body whole would take three times the memory that a form does.
"""

import json
import re
from collections.abc import AsyncIterator, Callable

from pydantic_core import from_json

from app.api.errors import ApiError, invalid
from app.api.uploads.base64_files import Base64Decoder
from app.api.uploads.multipart import FILE_FIELDS, Part, file_too_large

MAX_TEXT_PER_BYTE = 2  # base64 takes 4/3, and line breaks and escapes add to that

_SPACE = re.compile(rb"[ \t\r\n]*")
_INSIDE_TEXT = re.compile(rb'(?:[^"\\]+|\\u.{4}|\\[^u])*+', re.DOTALL)
_TOKEN = re.compile(rb'[^"\[\]{},:]+|.')


class JsonForm:
    """Reads a JSON object from a body's chunks.

    `release` is told how many of the bytes received are no longer in memory.
    """

    def __init__(
        self,
        chunks: AsyncIterator[bytes],
        max_file_bytes: int,
        max_value_bytes: int,
        release: Callable[[int], None],
    ) -> None:
        self._chunks, self._release = chunks, release
        self._max_file_bytes, self._max_value_bytes = max_file_bytes, max_value_bytes
        self._buffer, self._at = b"", 0

    async def parts(self) -> AsyncIterator[Part]:
        """Yield each part once it is whole. A member that is null counts as left out."""
        async for _ in self._items(b"{", b"}"):
            if not isinstance(name := _parsed(await self._value()), str):
                raise _bad_json("a name must be in double quotes")
            await self._expect(b":")
            if await self._peek() == b"[":
                async for index in self._items(b"[", b"]"):
                    yield Part(name, f"{name}[{index}]", await self._content(name) or b"")
            elif (content := await self._content(name)) is not None:
                yield Part(name, None, content)
        if await self._peek():
            raise _bad_json("something follows the object")

    async def _items(self, opening: bytes, closing: bytes) -> AsyncIterator[int]:
        """Stop at the start of each item of an array or object, for the caller to read it."""
        await self._expect(opening)
        index = 0
        while await self._peek() != closing:
            if index:
                await self._expect(b",")
            yield index
            index += 1
        self._at += 1

    async def _content(self, name: str) -> bytes | None:
        """Read a value as a form would hold it."""
        is_file = name in FILE_FIELDS
        if is_file and await self._peek() == b'"':
            return await self._file(name)
        value = _parsed(source := await self._value())
        if value is None:
            return None
        if isinstance(value, str):
            return value.encode()
        if name == "metadata" or (type(value) is int and not is_file):
            return source.strip()
        raise invalid(f"`{name[:64]}` must be a text{' in base64' if is_file else ''}.")

    async def _file(self, name: str) -> bytes:
        decoder, received = Base64Decoder(), 0
        try:
            async for piece in self._text():
                before = decoder.file.tell()
                escaped = b"\\" in piece
                decoder.feed(
                    json.loads(b'"%b"' % piece, strict=False).encode() if escaped else piece
                )
                self._release(len(piece) - (decoder.file.tell() - before))
                received += len(piece)
                if max(decoder.file.tell(), received // MAX_TEXT_PER_BYTE) > self._max_file_bytes:
                    raise file_too_large(name, self._max_file_bytes)
            return decoder.finish()
        except ValueError:
            raise ApiError(
                "invalid_request",
                f"`{name}` is not valid base64. Send the whole of the file's content, plain or as "
                "a data URL, and not its name or address.",
                photo=name,
            ) from None

    async def _value(self) -> bytes:
        """Read the source of one value, unchecked."""
        source, depth = bytearray(), 0
        while (sign := await self._peek()) and (depth or sign not in b",:]}"):
            if sign == b'"':
                source += sign
                async for piece in self._text():
                    self._check_size(len(source) + len(piece))
                    source += piece
                source += sign
            else:
                depth += (sign in b"[{") - (sign in b"]}")
                source += self._take(_TOKEN)
            self._check_size(len(source))
        return bytes(source)

    async def _text(self) -> AsyncIterator[bytes]:
        """Yield what is between two quotes, in pieces that split no escape."""
        await self._expect(b'"')
        while True:
            yield self._take(_INSIDE_TEXT)
            if self._buffer.startswith(b'"', self._at):
                self._at += 1
                return
            if not await self._fill():
                raise _bad_json("it is cut short")

    def _check_size(self, size: int) -> None:
        if size > self._max_value_bytes:
            files = ", ".join(f"`{name}`" for name in FILE_FIELDS)
            raise ApiError("too_large", f"A JSON value is far too long. Only {files} hold files.")

    async def _expect(self, sign: bytes) -> None:
        if (found := await self._peek()) != sign:
            raise _bad_json(f"`{sign.decode()}` is missing" if found else "it is cut short")
        self._at += 1

    async def _peek(self) -> bytes:
        """Skip white space, and return the next byte, or none at the end."""
        self._take(_SPACE)
        while self._at == len(self._buffer) and await self._fill():
            self._take(_SPACE)
        return self._buffer[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[bytes]) -> bytes:
        found = pattern.match(self._buffer, self._at)
        assert found  # each pattern matches wherever it is used
        self._at = found.end()
        return found[0]

    async def _fill(self) -> bool:
        chunk = await anext(self._chunks, b"")
        self._buffer, self._at = self._buffer[self._at :] + chunk, 0
        return bool(chunk)


def _parsed(source: bytes) -> object:
    try:
        return from_json(source, allow_inf_nan=False)
    except ValueError:
        raise _bad_json("a name or a value is malformed") from None


def _bad_json(cause: str) -> ApiError:
    return ApiError("bad_json", f"The body is not valid JSON: {cause}. Nothing was changed.")
