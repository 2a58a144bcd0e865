"""The threads that do a request's work, in lanes so that one kind cannot hold up another."""

import asyncio
import contextvars
import math
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from app.api.decoding import Decoding
from app.api.refusals import busy

T = TypeVar("T")
Permit = AbstractAsyncContextManager[None]


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with suppress(OSError, ValueError):  # no such cgroup, or the quota is "max"
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _give_way() -> None:
    if sys.platform == "linux":  # where each thread has a priority of its own
        thread = threading.get_native_id()
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 10)


class Lane:
    """Threads behind a bounded queue."""

    def __init__(self, name: str, threads: int, limit: int, *, urgent: bool = True) -> None:
        self.name = name
        self.pending = 0
        self._limit = limit
        self._pool = ThreadPoolExecutor(threads, name, None if urgent else _give_way)

    async def run(
        self, work: Callable[[], T], stages: dict[str, float], permit: Permit | None = None
    ) -> T:
        """Do the work in a thread, once there is one and the permit has been granted."""
        if self.pending >= self._limit:
            raise busy(f"{self._limit} requests are already waiting.")
        queued, context = perf_counter(), contextvars.copy_context()

        def start() -> T:
            stages["queue"] = perf_counter() - queued
            return context.run(work)

        self.pending += 1
        try:
            async with permit or nullcontext():
                return await asyncio.get_running_loop().run_in_executor(self._pool, start)
        finally:
            self.pending -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Workers:
    """The lanes.

    `probes` look at a picture while somebody waits. `bulk` work runs at a lower priority, so that
    even one core keeps identifying; its threads may be waiting for an upload, so there are many,
    and they take a `turn` at the cores. `errands` mostly wait for the store.
    """

    def __init__(self, cores: int, limit: int, pixels: int) -> None:
        self.probes = Lane("probes", cores, limit)
        self.bulk = Lane("bulk", limit, limit, urgent=False)
        self.errands = Lane("errands", 16, limit)
        self.lanes = self.probes, self.bulk, self.errands
        self.decoding = Decoding(pixels)
        self._turns = asyncio.Semaphore(cores)

    @asynccontextmanager
    async def turn(self, image: bytes) -> AsyncIterator[None]:
        """A core, and the memory, to enrol one photo."""
        async with self.decoding.room_for(image), self._turns:
            yield

    def close(self) -> None:
        for lane in self.lanes:
            lane.close()
