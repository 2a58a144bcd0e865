"""Checks a request's key, role, gallery and options before its route runs or its body is read."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.routing import APIRoute

from app.api.auth.keys import Role
from app.api.body import limit_body, max_json_bytes
from app.api.errors import ApiError, busy
from app.api.key_check import KeyCheck, answer_for
from app.api.request import ApiRequest, AppContext

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def allow(role: Role, *, gallery: bool = True) -> Callable[[Endpoint], Endpoint]:
    """Open a route to keys of this role and above. Without it, a route is the owner's alone.

    `gallery` says that the route takes the option of that name.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint).update(role=role, takes_gallery=gallery)
        return endpoint

    return mark


class AuthenticatedRoute(KeyCheck, APIRoute):
    """Checks the key before the body is read, which FastAPI's dependencies run too late for."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_authenticated(request: Request) -> Response:
            context: AppContext = request.app.state.context
            grant = None
            try:
                grant, gallery = await self.authenticate(request)
                with context.upload_budget.track(request.receive) as upload:
                    request = ApiRequest(request, upload, grant, gallery)
                    if self.body_field:
                        limit_body(request, max_json_bytes(context.settings))
                    try:
                        return await handle(request)
                    finally:
                        if upload.waited:
                            request.stages["upload"] = upload.waited
            except asyncio.CancelledError:  # only the end of a stop's grace period cancels
                return self.error_response(request, busy("The server is stopping."))
            except Exception as error:
                response = self.error_response(request, answer_for(error, grant, request))
                error.__traceback__ = None  # or a cycle would keep the upload in memory
                return response

        return handle_authenticated

    def error_response(self, request: Request, error: ApiError) -> Response:
        return error.response()
