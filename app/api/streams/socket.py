"""Opens a WebSocket behind the same checks as a request, and ends it with any error."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from fastapi.routing import APIWebSocketRoute, get_websocket_app, websocket_session
from pydantic_core import to_json
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocketState

from app.api.errors import ApiError
from app.api.key_check import KeyCheck, route_error_for
from app.api.request import AppContext, Caller

SUBPROTOCOL = "facecca"
KEY_PREFIX = "key."
ERROR_CLOSE_CODES = 4000  # plus the error's HTTP status


class ApiSocket(Caller, WebSocket):
    """A WebSocket that is bound to its key's gallery before its route runs."""

    async def send_message(self, type: str, **fields: Any) -> None:
        """Send one JSON message. A client that has stopped reading counts as gone."""
        context: AppContext = self.app.state.context  # a refused socket is never bound
        try:
            async with asyncio.timeout(context.settings.download_timeout):
                await self.send_text(to_json({"type": type, **fields}).decode())
        except TimeoutError:
            raise WebSocketDisconnect from None

    async def send_error(self, error: ApiError, **fields: Any) -> None:
        await self.send_message("error", **fields, code=error.code, message=error.detail)


class AuthenticatedSocketRoute(KeyCheck, APIWebSocketRoute):
    """Accepts every handshake, because a browser is never told why one was refused."""

    def __init__(self, path: str, endpoint: Callable[..., Any]) -> None:
        super().__init__(path, endpoint)
        self._handle = get_websocket_app(self.dependant)
        self.app = websocket_session(self._serve)

    async def _serve(self, plain: WebSocket) -> None:
        socket = ApiSocket(plain.scope, plain._receive, plain._send)
        with suppress(WebSocketDisconnect, OSError):  # the client has left
            await socket.accept(SUBPROTOCOL if SUBPROTOCOL in plain["subprotocols"] else None)
            code = await self._run(socket)
            if socket.application_state is WebSocketState.CONNECTED:
                async with asyncio.timeout(1):  # it waits only if the client is not reading
                    await socket.close(code)

    async def _run(self, socket: ApiSocket) -> int:
        """Run the route, and return the code to close with."""
        grant = None
        try:
            grant, gallery = await self.authenticate(socket)
            socket.bind(grant, gallery)
            await self._handle(socket)
        except WebSocketDisconnect:
            raise
        except Exception as error:
            answer = route_error_for(error, grant, socket)
            socket.scope["state"]["status"] = answer.status_code
            await socket.send_error(answer)
            return ERROR_CLOSE_CODES + answer.status_code
        return 1000

    def key_of(self, request: HTTPConnection) -> str:
        """Take the key from a subprotocol if one has it, since a browser can set no header."""
        for offer in request["subprotocols"]:
            if offer.startswith(KEY_PREFIX):
                try:
                    return base64.urlsafe_b64decode(offer.removeprefix(KEY_PREFIX) + "==").decode()
                except ValueError:
                    message = "The subprotocol must be `key.` and then the key in base64url."
                    raise ApiError("wrong_key", message) from None
        return super().key_of(request)
