"""The threads that do a request's work, in lanes so that one kind cannot hold up another."""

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
from app.api.uploads.decoding import Decoding

T = TypeVar("T")
Permit = AbstractAsyncContextManager[Any]

THREADS_PER_TENANT = 16  # in a lane whose threads may be waiting for a gallery
MOST_THREADS = 256  # in such a lane; they are started only when needed
WHOLE_GALLERY_JOBS = 2  # audits and restores that may run at once, which bounds their memory


def _give_way() -> None:
    if sys.platform == "linux":  # where each thread has a priority of its own
        thread = threading.get_native_id()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 10)


class Shares:
    """A semaphore for each key, such as a gallery, that exists only while it is in use."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    def of(self, key: Hashable) -> asyncio.Semaphore:
        return self._semaphores.setdefault(key, asyncio.Semaphore(self._size))


class Pool:
    """Threads, of which each tenant may use a share, behind a bounded queue for each tenant.

    A tenant's surplus waits here and holds no thread, so it cannot delay other tenants.
    """

    def __init__(
        self, name: str, threads: int, share: int, limit: int, *, urgent: bool = True
    ) -> None:
        self.name = name
        self._limit = limit
        self._pending: Counter[Hashable] = Counter()
        self._shares = Shares(share)
        self._pool = ThreadPoolExecutor(threads, name, None if urgent else _give_way)

    @property
    def pending(self) -> int:
        return sum(self._pending.copy().values())

    def refuse_if_full(self, tenant: Hashable) -> None:
        if self._pending[tenant] >= self._limit:
            raise busy(f"{self._limit} requests are already waiting.")

    async def run(
        self,
        work: Callable[[], T],
        tenant: Hashable,
        stages: dict[str, float],
        permit: Permit | None = None,
    ) -> T:
        """Do the work in a thread, once the tenant's turn has come and the permit is granted."""
        queued, context = perf_counter(), contextvars.copy_context()

        def start() -> T:
            stages["queue"] = stages.get("queue", 0) + perf_counter() - queued
            return context.run(work)

        self._pending[tenant] += 1
        try:
            async with self._shares.of(tenant), permit or nullcontext():
                return await asyncio.get_running_loop().run_in_executor(self._pool, start)
        finally:
            self._pending -= Counter([tenant])  # which drops a count of zero

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Pools:
    """The lanes.

    `probes` find the faces of a picture while somebody waits, and never wait for a gallery. `bulk`
    work runs at a lower priority, so that even one core keeps identifying. `errands` mostly wait
    for the store.
    """

    def __init__(self, cores: int, limit: int, decoding: Decoding) -> None:
        share = max(THREADS_PER_TENANT, cores)
        self.probes = Pool("probes", cores, cores, limit)
        self.bulk = Pool("bulk", MOST_THREADS, share, limit, urgent=False)
        self.errands = Pool("errands", MOST_THREADS, share, limit)
        self.lanes = self.probes, self.bulk, self.errands
        self.decoding = decoding
        self.whole_gallery_jobs = asyncio.Semaphore(WHOLE_GALLERY_JOBS)
        self.audits, self.restores = Shares(1), Shares(1)
        self._turns = asyncio.Semaphore(cores)

    @asynccontextmanager
    async def turn(self, image: bytes) -> AsyncIterator[None]:
        """A core, and the memory, to prepare one photo for enrolment."""
        async with self.decoding.room_for(image), self._turns:
            yield

    def close(self) -> None:
        for pool in self.lanes:
            pool.close()
