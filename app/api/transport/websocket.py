"""Bounds the memory and the time that a WebSocket's client can cost the server."""

import asyncio
from collections.abc import Callable

from uvicorn._types import ASGISendEvent
from uvicorn.protocols.utils import ClientDisconnected
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from app.api.transport.connection import WRITE_BYTES

CLOSE_SECONDS = 2.0  # for the client to read the last messages and answer the close
MAX_UNSENT_BYTES = 4 << 20
ADMIT_BYTES = "admit_bytes"
"""The key, in the scope's state, of a function that is told how many bytes of an unfinished message
are in memory. If it returns False, nothing more is taken from the client."""


class WebSocketConnection(WebSocketsSansIOProtocol):
    """Extends uvicorn's protocol, whose `close` waits for ever on a client that never reads."""

    _unfinished = 0
    _ignoring = False

    def data_received(self, data: bytes) -> None:
        if self._ignoring:
            return
        super().data_received(data)
        # `frames` has the fragments so far of a message that is sent in several.
        fragmented = self._unfinished + len(data)
        self._unfinished = fragmented if self.frames else len(self.conn.reader.buffer)
        if self.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:  # each ping adds a pong
            self.transport.abort()
        elif not self._admits(self._unfinished):
            self._ignoring = True
            self.frames.clear()
            self.conn.reader.discard()

    def _admits(self, size: int) -> bool:
        if self.close_sent:  # only the client's own close is still of interest
            return size <= WRITE_BYTES
        admit: Callable[[int], bool] | None = None
        if self.handshake_initiated:
            admit = self.scope["state"].get(ADMIT_BYTES)
        return admit is None or admit(size)

    async def send(self, message: ASGISendEvent) -> None:
        if self.close_sent:  # after a missed pong, say. uvicorn would take this for our mistake.
            raise ClientDisconnected
        await super().send(message)

    def on_task_complete(self, task: asyncio.Task[None]) -> None:
        super().on_task_complete(task)
        self.loop.call_later(CLOSE_SECONDS, self.transport.abort)
