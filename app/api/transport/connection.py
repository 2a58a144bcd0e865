"""Tracks how long the client of one HTTP connection has kept the server waiting."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal

import h11
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

WRITE_BYTES = 64 * 1024
WEBSOCKET_PATH = "/stream"

Wait = Literal["headers", "download", "keep_alive"]


class HttpConnection(H11Protocol):
    """Extends uvicorn's h11 protocol, as its httptools one drops a body after `Upgrade: h2c`."""

    waiting_for: Wait | None = "headers"
    """None during a request, whose upload has a timeout of its own."""
    waiting_since: float
    _drained = 0
    _progress: object = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(WRITE_BYTES)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._drained += 1

    def on_response_complete(self) -> None:
        self.waiting_for = None  # any further wait is a new one
        super().on_response_complete()

    def update_wait(self, now: float) -> None:
        """Note what the client must do next, and restart the clock if it has made progress.

        Only a download makes progress, so headers that arrive byte by byte gain no time.
        """
        wait: Wait | None
        progress: object = 0
        if unsent := self.transport.get_write_buffer_size():
            wait, progress = "download", (unsent, self._drained)
        elif self.cycle is None:
            wait = "headers"
        elif not self.cycle.response_complete:
            wait = None
        elif self.conn.their_state is h11.SEND_BODY or self.conn.trailing_data[0]:
            wait = "headers"  # they have begun, or the rest of a refused upload comes before them
        else:
            wait = "keep_alive"
        if (wait, progress) != (self.waiting_for, self._progress):
            self.waiting_for, self._progress, self.waiting_since = wait, progress, now

    def _should_upgrade_to_ws(self) -> bool:
        """Any other route answers such an offer in plain HTTP."""
        return self.scope["path"] == self.root_path + WEBSOCKET_PATH

    def _unsupported_upgrade_warning(self) -> None:
        """Log nothing. Some clients offer HTTP/2 with every request, and HTTP/1.1 suits them."""


def with_small_writes(app: ASGIApp) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    """Send large answers in pieces. TLS hides how much of one write a slow client has read."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_pieces(message: Message) -> None:
            if message["type"] == "http.response.body":
                body = message.get("body", b"")
                last = max(0, len(body) - 1) // WRITE_BYTES * WRITE_BYTES
                for start in range(0, last, WRITE_BYTES):
                    piece = body[start : start + WRITE_BYTES]
                    await send({**message, "body": piece, "more_body": True})
                message = {**message, "body": body[last:]}
            await send(message)

        await app(scope, receive, send_in_pieces)

    return wrapped
