"""Checks a request's key, role, gallery and options before its route runs or its body is read."""

import asyncio
from collections.abc import Callable, Coroutine
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from app.api.auth.keys import Role
from app.api.body import limit_body, max_json_bytes
from app.api.errors import ApiError, busy
from app.api.key_check import KeyCheck, route_error_for
from app.api.request import ApiRequest, AppContext

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def allow(role: Role, *, gallery: bool = True) -> Callable[[Endpoint], Endpoint]:
    """Open a route to keys of this role and above. Without it, a route is the owner's alone.

    `gallery` says whether the route takes the option `?gallery=`.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint).update(role=role, takes_gallery=gallery)
        return endpoint

    return mark


class AuthenticatedRoute(KeyCheck, APIRoute):
    """Checks the key before the body is read, which FastAPI's dependencies run too late for."""

    def get_route_handler(self) -> Handler:
        handler_for = cache(self._handler_for)

        async def handle_authenticated(plain: Request) -> Response:
            context: AppContext = plain.app.state.context
            grant = None
            try:
                with context.upload_budget.track(plain.receive) as upload:
                    request = ApiRequest(plain, upload)
                    grant, gallery = await self.authenticate(request)
                    request.bind(grant, gallery)
                    if self.body_field:
                        limit_body(request, max_json_bytes(context.settings))
                    sent = frozenset(self.option_names.intersection(request.query_params))
                    try:
                        return await handler_for(sent)(request)
                    finally:
                        if upload.waited:
                            request.stages["upload"] = upload.waited
            except asyncio.CancelledError:  # only the end of a stop's grace period cancels
                return self.error_response(plain, busy("The server is stopping."))
            except Exception as error:
                response = self.error_response(plain, route_error_for(error, grant, plain))
                error.__traceback__ = None  # or a cycle would keep the upload in memory
                return response

        return handle_authenticated

    def error_response(self, request: Request, error: ApiError) -> Response:
        return error.response()

    def _handler_for(self, sent: frozenset[str]) -> Handler:
        """Make a handler for just the options sent, as FastAPI is slow to fill in defaults."""
        route = copy(self)
        route.dependant = _without_defaults(self.dependant, sent)
        return APIRoute.get_route_handler(route)


def _without_defaults(dependant: Dependant, sent: frozenset[str]) -> Dependant:
    """Leave out each option that was not sent, so that it takes the function's own default."""
    options = [p for p in dependant.query_params if p.alias in sent or p.field_info.is_required()]
    dependencies = [_without_defaults(each, sent) for each in dependant.dependencies]
    return replace(dependant, query_params=options, dependencies=dependencies)
