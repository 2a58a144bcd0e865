"""Receives request bodies into a bounded amount of memory, which slow senders cannot hog."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import NamedTuple

from starlette.types import Message, Receive

from app.api.errors import ApiError, busy, too_large

# A sender who has kept the server waiting for this many seconds gives way when memory runs out.
SLOW_UPLOAD_SECONDS = 1.0


class UploadBudget:
    """Counts the memory that all uploads share. Only the event loop touches it."""

    def __init__(self, capacity: int, timeout: float) -> None:
        self.capacity = self.free = capacity
        self.timeout = timeout
        self._uploads: set[Upload] = set()

    @contextmanager
    def track(self, receive: Receive) -> Iterator["Upload"]:
        upload = Upload(self, receive)
        self._uploads.add(upload)
        try:
            yield upload
        finally:
            self._uploads.remove(upload)
            upload.hold(0)

    def make_room(self, size: int) -> None:
        """Drop slow uploads, largest first, until `size` more bytes fit."""
        if size <= self.free:
            return
        slow = sorted((each for each in self._uploads if each.is_slow), key=lambda each: each.held)
        if self.free + sum(upload.held for upload in slow) < size:
            raise busy("The memory set aside for uploads is full.")
        while size > self.free:
            slow.pop().drop()


class _Wait(NamedTuple):
    since: float
    deadline: asyncio.Timeout


class Upload:
    """Receives one request's body, counting the bytes that arrive and not those announced."""

    def __init__(self, budget: UploadBudget, receive: Receive) -> None:
        self.limit, self.remedy = budget.capacity, "Send less."
        self.held = 0
        self.waited = 0.0
        self._budget = budget
        self._receive = receive
        self._waiting: _Wait | None = None
        self._dropped = False

    @property
    def is_slow(self) -> bool:
        """Whether the server is waiting for the client now, and has waited too long in all."""
        if self._waiting is None:
            return False
        return self.waited + perf_counter() - self._waiting.since > SLOW_UPLOAD_SECONDS

    async def receive(self) -> Message:
        began = perf_counter()
        try:
            async with asyncio.timeout(self._budget.timeout) as deadline:
                self._waiting = _Wait(began, deadline)
                message = await self._receive()
        except TimeoutError:
            self._dropped = True
        finally:
            self._waiting = None
            self.waited += perf_counter() - began
        if self._dropped or message["type"] == "http.disconnect":
            text = "The upload stopped or was too slow, and nothing was changed. Send it again."
            raise ApiError("upload_incomplete", text)
        self.hold(self.held + len(message["body"]))
        return message

    async def check_connected(self) -> None:
        """Raise if the client has left. Call it only once the whole body has been read."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                if (await self._receive())["type"] == "http.disconnect":
                    raise ApiError("upload_incomplete", "The client left before the answer.")

    def check_size(self, size: int) -> None:
        if size > self.limit:
            raise too_large("This request", self.limit, self.remedy)

    def hold(self, size: int) -> None:
        """Declare how many bytes the request now keeps in memory."""
        self.check_size(size)
        self._budget.make_room(size - self.held)
        self._budget.free -= size - self.held
        self.held = size

    def release(self, size: int) -> None:
        """Declare that the request keeps so many bytes fewer."""
        self.hold(self.held - size)

    def drop(self) -> None:
        """Take the upload's memory back, and make its wait for the client fail at once."""
        if self._waiting and not self._waiting.deadline.expired():
            self._waiting.deadline.reschedule(0)
        self._waiting, self._dropped = None, True
        self.hold(0)
