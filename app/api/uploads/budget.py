"""Request bodies, received into a bounded amount of memory that slow senders cannot hog."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from starlette.types import Message, Receive

from app.api.errors import ApiError, busy, too_large

# A sender who has kept us waiting for this many seconds gives way when memory runs out.
PATIENCE = 1.0


class UploadBudget:
    """The memory that all bodies share. Only the event loop touches it."""

    def __init__(self, capacity: int, timeout: float) -> None:
        self.capacity = self.free = capacity
        self.timeout = timeout
        self._bodies: set[Body] = set()

    @contextmanager
    def body(self, receive: Receive) -> Iterator["Body"]:
        body = Body(self, receive)
        self._bodies.add(body)
        try:
            yield body
        finally:
            self._bodies.remove(body)
            body.hold(0)

    def make_room(self, size: int) -> None:
        """Drop slow uploads, largest first, until `size` more bytes fit."""
        if size <= self.free:
            return
        slow = sorted((body for body in self._bodies if body.is_slow), key=lambda body: body.held)
        if self.free + sum(body.held for body in slow) < size:
            raise busy("The memory set aside for uploads is full.")
        while size > self.free:
            slow.pop().drop()


class Body:
    """One request's body. It counts the bytes that have arrived, never those merely announced."""

    def __init__(self, upload_budget: UploadBudget, receive: Receive) -> None:
        self.limit, self.remedy = upload_budget.capacity, "Send less."
        self.held = 0
        self.waited = 0.0
        self._upload_budget = upload_budget
        self._receive = receive
        self._waiting: tuple[float, asyncio.Timeout] | None = None
        self._dropped = False

    @property
    def is_slow(self) -> bool:
        if self._waiting is None:
            return False
        return self.waited + perf_counter() - self._waiting[0] > PATIENCE

    async def receive(self) -> Message:
        began = perf_counter()
        try:
            async with asyncio.timeout(self._upload_budget.timeout) as deadline:
                self._waiting = began, deadline
                message = await self._receive()
        except TimeoutError:
            self._dropped = True
        finally:
            self._waiting = None
            self.waited += perf_counter() - began
        if self._dropped or message["type"] == "http.disconnect":
            raise ApiError(
                408,
                "upload_incomplete",
                "The upload stopped or was too slow, and nothing was changed. Send it again.",
            )
        self.hold(self.held + len(message["body"]))
        return message

    def expect(self, size: int) -> None:
        if size > self.limit:
            raise too_large("This request", self.limit, self.remedy)

    def hold(self, size: int) -> None:
        """Declare how many bytes the request now keeps in memory."""
        self.expect(size)
        self._upload_budget.make_room(size - self.held)
        self._upload_budget.free -= size - self.held
        self.held = size

    def drop(self) -> None:
        if self._waiting and not self._waiting[1].expired():
            self._waiting[1].reschedule(0)
        self._waiting, self._dropped = None, True
        self.hold(0)
