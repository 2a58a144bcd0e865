"""Accepts connections, and closes those whose clients keep the server waiting.

uvicorn times only the pause between two requests. Any other wait would hold a file descriptor
for ever, and needs no key.
"""

import asyncio
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

import uvicorn

from app.api.transport.connection import WRITE_BYTES, HttpConnection, Wait

CHECK_SECONDS = 0.5
MAX_CONNECTIONS = 2048
MIN_WAIT_SECONDS = 0.2  # even a full server gives a connection this long to send its request


def raise_open_file_limit() -> int:
    """Raise this process's limit on open files if that helps, and return it."""
    wanted = 2 * MAX_CONNECTIONS
    if sys.platform == "win32":
        return wanted
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:  # no limit is -1 on Linux
        with suppress(ValueError, OSError):
            raised = wanted if hard < 0 else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            return raised
        return soft
    return wanted


class HttpServer(uvicorn.Server):
    """Accepts connections itself, because the event loop would hide those in a TLS handshake."""

    def __init__(
        self,
        config: uvicorn.Config,
        listener: socket.socket,
        *,
        header_timeout: float,
        download_timeout: float,
    ) -> None:
        super().__init__(config)
        self._listener = listener
        self._timeouts: dict[Wait, float] = {
            "headers": header_timeout,
            "download": download_timeout,
            "keep_alive": config.timeout_keep_alive,
        }
        self._capacity = raise_open_file_limit() // 2  # the other half is for the store
        self._handshakes: dict[asyncio.Task[None], float] = {}  # each with its starting time

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        self._loop = asyncio.get_running_loop()
        self._listener.setblocking(False)
        self._listener.listen(self.config.backlog)
        self._accepting = asyncio.create_task(self._accept())
        self._close_overdue()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        tasks = [self._accepting, *self._handshakes]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await super().shutdown([self._listener])

    async def _accept(self) -> None:
        while True:
            try:
                client, _ = await self._loop.sock_accept(self._listener)
            except ConnectionError:  # the client has left already
                continue
            except OSError:  # the system is out of descriptors or memory
                self._close_longest_waiting()
                await asyncio.sleep(0.1)
                continue
            while len(self._handshakes) + len(self.server_state.connections) >= self._capacity:
                self._close_longest_waiting()
                await asyncio.sleep(0.01)
            task = asyncio.create_task(self._open(client))
            self._handshakes[task] = self._loop.time()
            task.add_done_callback(self._handshakes.pop)
            await asyncio.sleep(0)  # a stream of newcomers must not hold up the requests

    async def _open(self, client: socket.socket) -> None:
        connection = HttpConnection(self.config, self.server_state, self.lifespan.state)
        connection.waiting_since = self._loop.time()
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # The kernel would queue megabytes, and a slow download would look like a stalled one.
            with suppress(AttributeError, OSError):  # not every system has this option
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2 * WRITE_BYTES)
            await self._loop.connect_accepted_socket(
                lambda: connection,
                client,
                ssl=self.config.ssl,
                ssl_handshake_timeout=self._timeouts["headers"] if self.config.ssl else None,
            )
        except OSError:  # the client left, or the handshake failed or took too long
            client.close()

    def _waiting(self) -> Iterator[tuple[HttpConnection, Wait]]:
        """Yield the connections whose clients must act next. A WebSocket is never one of them."""
        now = self._loop.time()
        for connection in list(self.server_state.connections):
            if isinstance(connection, HttpConnection):
                connection.update_wait(now)
                if connection.waiting_for:
                    yield connection, connection.waiting_for

    def _close_overdue(self) -> None:
        self._loop.call_later(CHECK_SECONDS, self._close_overdue)
        for connection, wait in self._waiting():
            if self._loop.time() - connection.waiting_since >= self._timeouts[wait]:
                connection.transport.abort()  # close() would wait for the client to read

    def _close_longest_waiting(self) -> None:
        """Make room for several newcomers at once, since this looks at every connection."""
        waits: list[tuple[float, Callable[[], object]]] = [
            *((each.waiting_since, each.transport.abort) for each, _ in self._waiting()),
            *((since, task.cancel) for task, since in self._handshakes.items()),
        ]
        waits.sort(key=lambda wait: wait[0])
        for since, close in waits[: 1 + len(waits) // 8]:
            if self._loop.time() - since >= MIN_WAIT_SECONDS:
                close()
