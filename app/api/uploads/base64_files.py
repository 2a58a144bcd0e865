"""Decodes files sent as base64: plain or as a data URL, in lines, URL-safe or unpadded."""

import binascii
import io
import re
from contextlib import suppress

MAX_PREFIX_BYTES = 256  # of the `data:image/jpeg;base64,` that a browser puts in front
PIECE_BYTES = 1 << 20

_URL_SAFE = bytes.maketrans(b"-_", b"+/")
# Every format of picture or video has some other byte among its first forty.
_START = re.compile(rb'\s{0,8}"?(data:|[A-Za-z0-9+/_-]{40})')


class Base64Decoder:
    """Decodes a text piece by piece, so that it is never held whole. Raises ValueError."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        self._pending = b""

    def feed(self, text: bytes) -> None:
        self._pending += text.translate(_URL_SAFE, delete=b'=" \t\r\n')
        if len(self._pending) > 2 * MAX_PREFIX_BYTES:
            self._decode(last=False)

    def finish(self) -> bytes:
        self._decode(last=True)
        return self.file.getvalue()

    def _decode(self, *, last: bool) -> None:
        text = self._pending
        if not self.file.tell():
            text = text[text.find(b",", 0, MAX_PREFIX_BYTES) + 1 :]
        if last:
            text += b"=" * (-len(text) % 4)
        end = len(text) // 4 * 4
        self.file.write(binascii.a2b_base64(text[:end], strict_mode=True))
        self._pending = text[end:]


def from_base64(text: bytes) -> bytes:
    decoder = Base64Decoder()
    for start in range(0, len(text), PIECE_BYTES):
        decoder.feed(text[start : start + PIECE_BYTES])
    return decoder.finish()


def looks_like_base64(data: bytes) -> bool:
    return bool(_START.match(data))


def decoded_if_valid(text: bytes) -> bytes:
    """Decode what looks like base64. If it is not, it will be refused as any other bad file is."""
    with suppress(ValueError):
        return from_base64(text)
    return text
