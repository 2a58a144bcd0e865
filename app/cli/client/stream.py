"""Speaks to a server's `WS /stream`."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from app.cli.client.addresses import choose_proxy
from app.cli.client.remote import Refused, Remote
from app.cli.client.tunnel import through
from app.cli.failure import ExitStatus, Failure

Message = dict[str, Any]

CONNECT_SECONDS = 10
ANSWER_SECONDS = 60
CLOSE_SECONDS = 1
CLOSE_CODE_BASE = 4000  # the server closes with this plus an HTTP status


class StreamLost(Failure):
    """The stream could not be opened, or broke, for a cause that may pass."""

    def __init__(self, cause: str) -> None:
        self.cause = cause.rstrip(".")
        message = (
            f"Cannot reach the server: {self.cause}. Check the address, and that it is running."
        )
        super().__init__("unreachable", message, ExitStatus.UNAVAILABLE)


class StreamIdle(StreamLost):
    """The server closed a stream that had brought no frame for a long time."""


class FrameTooLarge(StreamLost):
    """The server closed the stream rather than read a frame that is far over its limit."""


class _UnredirectedConnection(ClientConnection):
    """Refuses a redirect, which the library would follow with the key."""

    def handshake(self, *arguments: Any, **options: Any) -> None:
        try:
            super().handshake(*arguments, **options)
        except InvalidStatus as error:
            if not httpx.codes.is_redirect(error.response.status_code):
                raise
            raise Failure("redirected", "The server redirects. Give its final address.") from None


class Stream:
    """An open stream, with at most one frame on its way."""

    def __init__(self, connection: ClientConnection, url: httpx.URL) -> None:
        self._connection, self._url = connection, url
        self._answer_due: float | None = None

    @property
    def awaits_answer(self) -> bool:
        return self._answer_due is not None

    def send(self, image: bytes, seconds: float | None) -> None:
        """Send a frame. With no `seconds`, the server times it on arrival."""
        self._answer_due = time.monotonic() + ANSWER_SECONDS
        with suppress(ConnectionClosed):  # `receive` will say why
            if seconds is not None:
                self._connection.send(json.dumps({"time": seconds}))
            self._connection.send(image)

    def receive(self, timeout: float) -> Message | None:
        """Return the next message if one comes in time. Raise a Failure if the stream is over."""
        try:
            message: Message = json.loads(self._connection.recv(timeout))
        except TimeoutError:
            if self._answer_due and time.monotonic() > self._answer_due:
                raise StreamLost(f"it gave no answer for {ANSWER_SECONDS} seconds") from None
            return None
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code == CloseCode.MESSAGE_TOO_BIG:
                raise FrameTooLarge("It is over the server's FACECCA_MAX_FRAME_MB") from None
            raise StreamLost("the connection closed") from None
        if "frame" in message:
            self._answer_due = None
        elif message.get("code") == "upload_incomplete":
            raise StreamIdle(message["message"])
        elif message["type"] == "error":
            raise _failure(self._url, self._closing_status(), message)
        return message

    def end(self, timeout: float) -> Iterator[Message]:
        """Ask the server to end every visit, and yield its messages up to the last."""
        with suppress(ConnectionClosed):
            self._connection.send(json.dumps({"end": True}))
        try:
            while message := self.receive(timeout):
                yield message
        except StreamLost:
            if self._connection.close_code == CloseCode.NORMAL_CLOSURE:
                return
            raise
        raise StreamLost("it did not end the stream")

    def _closing_status(self) -> int:
        try:
            self._connection.recv(CONNECT_SECONDS)
        except ConnectionClosed as closed:
            if closed.rcvd and closed.rcvd.code > CLOSE_CODE_BASE:
                return closed.rcvd.code - CLOSE_CODE_BASE
        except TimeoutError:
            pass
        return httpx.codes.SERVICE_UNAVAILABLE


@contextmanager
def open_stream(remote: Remote, options: dict[str, Any]) -> Iterator[Stream]:
    """Yield a stream that is ready for frames."""
    secure = remote.url.scheme == "https"
    url = remote.url.copy_with(
        scheme="wss" if secure else "ws",
        path=f"{remote.url.path.rstrip('/')}/stream",
        params=remote.query(options),
    )
    choice = choose_proxy(remote.url)
    with ExitStack() as stack:
        try:
            route = through(choice.proxy, url, CONNECT_SECONDS) if choice else {"proxy": None}
            opening = connect(
                str(url),
                ssl=httpx.create_ssl_context(remote.verify) if secure else None,
                additional_headers={"x-api-key": remote.key},
                compression=None,
                open_timeout=CONNECT_SECONDS,
                close_timeout=CLOSE_SECONDS,
                max_size=None,
                create_connection=_UnredirectedConnection,
                **route,
            )
            stream = Stream(stack.enter_context(opening), url)
        except InvalidStatus as error:
            raise _failure(url, error.response.status_code, {}) from None
        except (OSError, WebSocketException) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise StreamLost(choice.failure(cause) if choice else cause) from None
        if not stream.receive(CONNECT_SECONDS):
            raise StreamLost("it did not say that it was ready")
        yield stream


def _failure(url: httpx.URL, status: int, body: Message) -> Failure:
    refusal = Refused(httpx.Response(status, json=body, request=httpx.Request("GET", url)))
    return StreamLost(str(refusal)) if status >= 500 or status in (408, 429) else refusal
