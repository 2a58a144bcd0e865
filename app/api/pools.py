"""Runs blocking work in separate pools of threads, so that one kind cannot hold up another.

anyio's `to_thread` does not fit: all its limiters share one set of threads, and a bulk thread's
priority, once lowered, cannot be raised again. Nor does a CapacityLimiter bound its queue.
"""

import asyncio
import contextvars
import os
import sys
import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from time import perf_counter
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from app.api.errors import busy
from app.api.uploads.decoding import DecodingBudget

T = TypeVar("T")
Permit = AbstractAsyncContextManager[Any]
"""A further limit, such as on memory, that work waits for and then holds while it runs."""

MIN_THREADS_PER_TENANT = 16  # in the bulk and I/O pools, whose threads may wait for a gallery
MAX_THREADS = 256  # in each of those pools; they are started only when needed
MAX_WHOLE_GALLERY_JOBS = 2  # audits and restores that may run at once, which bounds their memory


def _lower_priority() -> None:
    if sys.platform == "linux":  # where each thread has a priority of its own
        thread = threading.get_native_id()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 10)


class KeyedSemaphores:
    """Keeps a semaphore for each key, such as a gallery's id, only while it is in use."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, key: Hashable) -> asyncio.Semaphore:
        return self._semaphores.setdefault(key, asyncio.Semaphore(self._size))


class Pool:
    """Runs work in threads. Each tenant has a share of them, and a bounded queue of its own.

    A tenant's surplus waits here and holds no thread, so it cannot delay other tenants.
    """

    def __init__(
        self, name: str, threads: int, share: int, limit: int, *, nice: bool = False
    ) -> None:
        self.name = name
        self._limit = limit
        self._pending: Counter[Hashable] = Counter()
        self._shares = KeyedSemaphores(share)
        self._executor = ThreadPoolExecutor(threads, name, _lower_priority if nice else None)

    @property
    def pending(self) -> int:
        return sum(self._pending.copy().values())

    def has_work_for(self, tenant: Hashable) -> bool:
        return tenant in self._pending

    def refuse_if_full(self, tenant: Hashable) -> None:
        if self._pending[tenant] >= self._limit:
            raise busy(f"{self._limit} requests are already waiting.")

    async def run(
        self,
        work: Callable[[], T],
        tenant: Hashable,
        stages: dict[str, float],
        permit: Permit | None,
    ) -> T:
        """Do the work in a thread, once the tenant's turn has come and the permit is granted."""
        queued, context = perf_counter(), contextvars.copy_context()

        def start() -> T:
            stages["queue"] = stages.get("queue", 0) + perf_counter() - queued
            return context.run(work)

        self._pending[tenant] += 1
        try:
            async with self._shares.of(tenant), permit or nullcontext():
                return await asyncio.get_running_loop().run_in_executor(self._executor, start)
        finally:
            self._pending[tenant] -= 1
            if not self._pending[tenant]:
                del self._pending[tenant]

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class Pools:
    """Holds the four pools, and the limits on work that needs much memory.

    `analysis` finds a photo's faces while somebody waits, and never waits for a gallery. `bulk`
    runs at a lower priority, so that even one core keeps identifying. So does `clips`, whose work
    must never wait for memory, since other clips hold theirs between steps. `io` mostly waits for
    the store.
    """

    def __init__(self, threads: int, limit: int, decoding: DecodingBudget) -> None:
        share = max(MIN_THREADS_PER_TENANT, threads)
        # The names are public, as the values of the `lane` label in the metrics.
        self.analysis = Pool("probes", threads, threads, limit)
        self.bulk = Pool("bulk", MAX_THREADS, share, limit, nice=True)
        self.io = Pool("errands", MAX_THREADS, share, limit)
        self.clips = Pool("clips", threads, threads, limit, nice=True)
        self.all = self.analysis, self.bulk, self.clips, self.io
        self.decoding = decoding
        self.whole_gallery_jobs = asyncio.Semaphore(MAX_WHOLE_GALLERY_JOBS)
        self.audits, self.restores = KeyedSemaphores(1), KeyedSemaphores(1)
        self._enrolling = asyncio.Semaphore(threads)

    @asynccontextmanager
    async def enrolment_permit(self, image: bytes, min_face: int | None) -> AsyncIterator[None]:
        """Wait for a turn, and the memory, to prepare one photo for enrolment."""
        async with self.decoding.room_for(image, min_face), self._enrolling:
            yield

    def close(self) -> None:
        for pool in self.all:
            pool.close()
