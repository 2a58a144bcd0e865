"""Gives each request an id, a Server-Timing header, a log line and its place in the metrics."""

import logging
import random
import re
from http import HTTPMethod
from time import perf_counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import EXPECTED, api_error_for
from app.api.monitoring.metrics import Metrics
from model.timing import record_stages

REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
METHODS = {*HTTPMethod.__members__, "WS"}
POLLED_ROUTES = ("/health", "/health/live", "/metrics")  # these are logged only when they fail

log = logging.getLogger(__name__)


class MetricsMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, status = perf_counter(), 500
        request_id = Headers(scope=scope).get("x-request-id", "")
        if not REQUEST_ID.fullmatch(request_id):
            request_id = random.randbytes(8).hex()

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, times = message["status"], {**stages, "total": perf_counter() - began}
                timing = ", ".join(f"{name};dur={1e3 * spent:.2f}" for name, spent in times.items())
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id.encode()),
                    (b"server-timing", timing.encode()),
                    (b"cache-control", b"no-store"),
                    (b"x-content-type-options", b"nosniff"),
                ]
            elif message["type"] == "websocket.accept":
                status, message["headers"] = 101, [(b"x-request-id", request_id.encode())]
            await send(message)

        with record_stages() as stages:
            scope["state"].update(request_id=request_id, stages=stages)
            try:
                await self._app(scope, receive, send_with_headers)
            except EXPECTED as error:
                # The answer has begun, so leaving it unfinished is the only way to refuse the rest.
                api_error_for(error, scope)
            finally:
                self._report(scope, status, perf_counter() - began)

    def _report(self, scope: Scope, status: int, seconds: float) -> None:
        state = scope["state"]
        # The route's template, because the path itself may hold a name or a key.
        route = getattr(scope.get("route"), "path", "other")
        # A client can invent any number of methods, and each would be a new series in the metrics.
        method = scope.get("method", "WS")
        method = method if method in METHODS else "other"
        status = state.get("status", status)  # that of the error that ended a WebSocket, if any
        self._metrics.count_request(method, route, status)
        if scope["type"] == "http":  # a stream is timed frame by frame
            self._metrics.observe(route, seconds, state["stages"])
        if status >= 400 or route not in POLLED_ROUTES:
            fields = {
                "request_id": state["request_id"],
                "method": method,
                "route": route,
                "status": status,
                "ms": round(1e3 * seconds, 1),
                **{name: state[name] for name in ("code", "key_id") if name in state},
            }
            level = logging.WARNING if status >= 500 else logging.INFO
            log.log(level, "request", extra={"fields": fields})
