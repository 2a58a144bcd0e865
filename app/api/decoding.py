"""Bounds the memory of decoding, which a file's size says nothing about.

A PNG or HEIC takes 5 to 8 bytes a pixel while it is decoded, so large ones take turns.
"""

import asyncio
import ctypes
import io
import platform
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from PIL import Image

from model.picture import FORMATS

NEGLIGIBLE = 2_500_000  # pixels: a video frame never waits
M_ARENA_MAX = -8


def share_freed_memory() -> None:
    """Or glibc keeps, for each thread, as much as the largest picture that it ever decoded."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


class Decoding:
    """A budget of pixels, granted in order of arrival. A picture beyond all of it goes alone."""

    def __init__(self, pixels: int) -> None:
        self._budget = self._free = pixels
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    @asynccontextmanager
    async def room_for(self, *images: bytes) -> AsyncIterator[None]:
        costly = [image for image in images if not _is_baseline_jpeg(image)]
        pixels = sum([await asyncio.to_thread(_pixels, image) for image in costly])
        share = min(pixels, self._budget) if pixels > NEGLIGIBLE else 0
        if share:
            async with self._queue:
                while self._free < share:
                    self._released.clear()
                    await self._released.wait()
                self._free -= share
        try:
            yield
        finally:
            self._free += share
            self._released.set()


def _is_baseline_jpeg(image: bytes) -> bool:
    """Those are decoded straight to a small size; a progressive one (marker C2) is held whole."""
    return image.startswith(b"\xff\xd8") and image.find(b"\xff\xc2", 0, 1 << 17) < 0


def _pixels(image: bytes) -> int:
    with suppress(Exception), Image.open(io.BytesIO(image), formats=FORMATS) as header:
        return header.width * header.height
    return 0  # the service will say what is wrong with it
