"""Bounds the memory of decoding, which a file's size says nothing about.

Each image's header tells what it will cost, and images that do not fit together take turns.
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial

from app.api.uploads.allocator import release_free_memory
from model.errors import BadImage
from model.imaging.header import Header, read_header

MAX_SMALL_PIXELS = 2_500_000  # an image up to this size never waits for a large one
JPEG_HEADER_BYTES = 128 * 1024  # parsing this much takes less time than starting a thread
HUGE_IMAGE_BYTES = 128 << 20


class WeightedSemaphore:
    """Lends amounts in order of arrival. A request for more than the total goes alone.

    The semaphores of asyncio and anyio lend only one unit at a time.
    """

    def __init__(self, total: int) -> None:
        self.total = self._free = total
        self._queue = asyncio.Lock()
        self._released = asyncio.Event()

    @property
    def is_awaited(self) -> bool:
        return self._queue.locked()

    @asynccontextmanager
    async def hold(self, amount: int) -> AsyncIterator[None]:
        if share := min(amount, self.total):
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


class DecodingBudget:
    """Limits the pixels, and the bytes of memory, of the images that are decoded together.

    Small images have another sixteenth of that memory to themselves.
    """

    def __init__(self, pixels: int, memory: int | None = None) -> None:
        self._pixels = WeightedSemaphore(pixels)
        self._large = WeightedSemaphore(memory or sys.maxsize)
        self._small = WeightedSemaphore(self._large.total // 16)
        self._clips = WeightedSemaphore(self._large.total)

    @property
    def is_short_of_room(self) -> bool:
        """Whether a large image is waiting for memory, which a clip should then give up."""
        return self._large.is_awaited

    def turn_for_clip(self, memory: int) -> AbstractAsyncContextManager[None]:
        """Wait until a clip fits beside the other clips, without holding up images meanwhile."""
        return self._clips.hold(memory)

    def room_for_clip(self, memory: int) -> AbstractAsyncContextManager[None]:
        """Take a clip's memory from the budget that it shares with images, once it has its turn."""
        return self._large.hold(memory)

    @asynccontextmanager
    async def room_for(self, image: bytes, min_face: int | None = None) -> AsyncIterator[None]:
        """Wait until the image can be decoded, and hold its share of the limits meanwhile."""
        header = await self._header(image, min_face)
        if header is None or header.memory > self._large.total:
            # An image that is about to be refused needs no room, and so gets its answer at once.
            yield
            return
        has_many_pixels = header.pixels > MAX_SMALL_PIXELS
        is_small = not has_many_pixels and header.memory <= self._small.total
        # A baseline JPEG is decoded at a reduced size, so its pixels do not count.
        pixels = header.pixels if has_many_pixels and not header.is_baseline_jpeg else 0
        memory = self._small if is_small else self._large
        async with self._pixels.hold(pixels), memory.hold(header.memory):
            if header.memory > HUGE_IMAGE_BYTES:
                # Otherwise its memory would come on top of what earlier images left in the heap.
                await asyncio.to_thread(release_free_memory)
            yield

    async def _header(self, image: bytes, min_face: int | None) -> Header | None:
        """Read an image's header, or return None if the image is unreadable."""
        read = partial(read_header, min_face=min_face, max_memory=self._large.total)
        if is_jpeg := image.startswith(b"\xff\xd8"):
            with suppress(BadImage):  # its header may be longer than that
                return read(image[:JPEG_HEADER_BYTES])
        try:
            # Merely opening a WebP or an AVIF makes two copies of the file.
            async with self._small.hold(0 if is_jpeg else 2 * len(image)):
                return await asyncio.to_thread(read, image)
        except BadImage:  # the service will say what is wrong with it
            return None
