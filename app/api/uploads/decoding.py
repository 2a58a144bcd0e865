"""Bounds the memory of decoding, which a file's size says nothing about.

Each image's header tells what it will cost, and images that do not fit together take turns.
"""

import asyncio
import ctypes
import platform
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial

from model.errors import BadImage
from model.imaging.picture import Header, read_header

MAX_SMALL_PIXELS = 2_500_000  # a video frame, which never waits for a large image
JPEG_HEADER_BYTES = 128 * 1024  # a header within these is read sooner than a thread would start
HUGE_IMAGE_BYTES = 128 << 20
LOW_MEMORY_BYTES = 1 << 30
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # glibc's options for mallopt


def tune_allocator(decoding_bytes: int | None) -> None:
    """Stop glibc from keeping the memory of images that are no longer in use."""
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_ARENA_MAX, 1)  # or each thread keeps as much as the largest image it ever decoded
    if decoding_bytes and decoding_bytes < LOW_MEMORY_BYTES:
        # Give large blocks back at once. Keeping them for reuse is faster, but the next image may
        # need blocks of other sizes, and the process would then hold both.
        mallopt(M_MMAP_THRESHOLD, 1 << 20)
        mallopt(M_TRIM_THRESHOLD, 8 << 20)


def release_free_memory() -> None:
    """Make glibc give back what is free in the middle of its heap, which it otherwise keeps."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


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


class Decoding:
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
        """Wait for the memory of a clip whose turn it is."""
        return self._large.hold(memory)

    @asynccontextmanager
    async def room_for(self, *images: bytes, min_face: int | None = None) -> AsyncIterator[None]:
        """Wait until these images can be decoded, one after another."""
        # An image that is about to be refused needs no room, and so gets its answer at once.
        read = [await self._header(image, min_face) for image in images]
        headers = [each for each in read if each and each.memory <= self._large.total]
        pixels = sum(each.pixels for each in headers if not each.is_baseline_jpeg)
        memory = max((each.memory for each in headers), default=0)
        largest = max((each.pixels for each in headers), default=0)
        is_small = memory <= self._small.total and largest <= MAX_SMALL_PIXELS
        async with (
            self._pixels.hold(pixels) if pixels > MAX_SMALL_PIXELS else nullcontext(),
            (self._small if is_small else self._large).hold(memory),
        ):
            if memory > HUGE_IMAGE_BYTES:  # or it would come on top of what earlier images left
                await asyncio.to_thread(release_free_memory)
            yield

    async def _header(self, image: bytes, min_face: int | None) -> Header | None:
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
