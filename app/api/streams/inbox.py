"""Reads a stream's messages as they come, and keeps only the newest frame that is waiting."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Annotated, Literal

from fastapi import WebSocketDisconnect
from pydantic import Field, TypeAdapter, ValidationError

from app.api.errors import ApiError, invalid
from app.api.inputs import Input
from app.api.streams.socket import ApiSocket
from app.api.transport.websocket import ADMIT_BYTES
from app.api.uploads.budget import Upload

MAX_TEXT_LENGTH = 256


class _Time(Input):
    time: Annotated[float, Field(strict=True, gt=-1e12, lt=1e12)]


class _End(Input):
    end: Literal[True]


_TEXT: TypeAdapter[_Time | _End] = TypeAdapter(_Time | _End)


@dataclass(frozen=True)
class Received:
    """One frame, as the client sent it."""

    number: int
    time: float
    image: bytes
    dropped: int
    """How many frames were dropped, unanalysed, between the last one taken and this one."""


class Inbox:
    """Holds a stream's next frame. Whole or still arriving, frames count as uploads in memory."""

    def __init__(self, socket: ApiSocket, upload: Upload) -> None:
        self.ended = False
        """Whether the client has said that it will send no more."""
        self.waiting: Received | None = None
        self._socket, self._upload = socket, upload
        self._failure: Exception | None = None
        self._changed = asyncio.Event()
        self._opened = self._clock_zero = monotonic()
        self._count = self._taken_bytes = self._unfinished_bytes = 0
        socket.scope["state"][ADMIT_BYTES] = self._admit

    @property
    def now(self) -> float:
        """The time on the client's clock: its last frame's, plus what has passed since."""
        return monotonic() - self._clock_zero

    async def take(self, timeout: float) -> Received | None:
        """Return the waiting frame, if one comes in time. Raises whatever ended the reading."""
        self._taken_bytes = 0
        self._admit(self._unfinished_bytes)
        if not (self.waiting or self.ended or self._failure):
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), timeout)
        if self._failure:
            raise self._failure
        frame, self.waiting = self.waiting, None
        self._taken_bytes = len(frame.image) if frame else 0
        return frame

    async def read(self) -> None:
        """Read until the stream ends. Run it as a task, so that frames are timed as they arrive."""
        time = None
        try:
            while not self.ended:
                message = await self._receive()
                if isinstance(message, bytes):
                    self._put(message, monotonic() - self._opened if time is None else time)
                time = message.time if isinstance(message, _Time) else None
                self.ended = isinstance(message, _End)
                del message  # or it would stay in memory, uncounted, until the next one
        except Exception as error:
            self._failure = error
        self._changed.set()

    def close(self) -> None:
        """Let go of the frames at once, which reference cycles would otherwise keep."""
        self._socket.scope["state"][ADMIT_BYTES] = lambda size: size == 0
        self.waiting = self._failure = None

    async def _receive(self) -> bytes | _Time | _End:
        seconds = self._socket.context.settings.stream_timeout
        try:
            async with asyncio.timeout(seconds):
                message = await self._socket.receive()
        except TimeoutError:
            text = f"Nothing came for {seconds:g} seconds. Connect again when there are frames."
            raise ApiError("upload_incomplete", text) from None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if "bytes" in message:
            return bytes(message["bytes"])
        with suppress(ValidationError):
            return _TEXT.validate_json(message["text"][:MAX_TEXT_LENGTH])
        raise invalid('Send images as binary, and as text only {"time": seconds} or {"end": true}.')

    def _put(self, image: bytes, time: float) -> None:
        dropped = self.waiting.dropped + 1 if self.waiting else 0
        self.waiting = Received(self._count, time, image, dropped)
        self._count += 1
        self._clock_zero = monotonic() - time
        self._admit(self._unfinished_bytes)
        self._changed.set()

    def _admit(self, unfinished_bytes: int) -> bool:
        """Count what the stream holds. If that does not fit, the stream ends."""
        self._unfinished_bytes = unfinished_bytes
        waiting_bytes = len(self.waiting.image) if self.waiting else 0
        try:
            self._upload.hold(unfinished_bytes + waiting_bytes + self._taken_bytes)
        except ApiError as error:
            self._failure = error
            self._changed.set()
            return False
        return True
