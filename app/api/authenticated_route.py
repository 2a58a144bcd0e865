"""Checks a request's key, role, gallery and options before its route runs or its body is read."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from app.api.auth.keys import OWNER, Grant, Role
from app.api.body import limit_body
from app.api.errors import ApiError, api_error_for, busy, invalid
from app.api.request import ApiRequest, AppContext
from app.resources import MEGABYTE
from app.service.errors import Revoked
from app.service.gallery import Gallery
from storage.errors import GalleryNotFound

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


def allow(role: Role, *, gallery: bool = True) -> Callable[[Endpoint], Endpoint]:
    """Open a route to keys of this role and above. Without it, a route is the owner's alone.

    `gallery` says that the route takes the option of that name.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint).update(role=role, takes_gallery=gallery)
        return endpoint

    return mark


def _option_names(dependant: Dependant) -> set[str]:
    own = {parameter.alias for parameter in dependant.query_params}
    return own.union(*map(_option_names, dependant.dependencies))


class AuthenticatedRoute(APIRoute):
    """Checks the key before the body is read, which FastAPI's dependencies run too late for."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        self.role: Role = getattr(endpoint, "role", "owner")
        self.takes_gallery: bool = getattr(endpoint, "takes_gallery", False)
        self._known = _option_names(self.dependant) | ({"gallery"} if self.takes_gallery else set())

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_authenticated(request: Request) -> Response:
            context: AppContext = request.app.state.context
            grant = None
            try:
                if context.settings.database_url:
                    grant, gallery = await asyncio.to_thread(self._authenticate, request, context)
                else:  # a data folder's keys and galleries are in memory
                    grant, gallery = self._authenticate(request, context)
                with context.upload_budget.track(request.receive) as upload:
                    request = ApiRequest(request, upload, grant, gallery)
                    if self.body_field:
                        limit_body(request, MEGABYTE + 6 * context.settings.max_metadata_bytes)
                    try:
                        return await handle(request)
                    finally:
                        if upload.waited:
                            request.stages["upload"] = upload.waited
            except asyncio.CancelledError:  # only the end of a stop's grace period cancels
                return self.error_response(request, busy("The server is stopping."))
            except Exception as error:
                # A key ends with its gallery, also in the middle of a request.
                ended = isinstance(error, GalleryNotFound) and grant not in (None, OWNER)
                answer = api_error_for(Revoked() if ended else error, request.scope)
                response = self.error_response(request, answer)
                error.__traceback__ = None  # or a cycle would keep the upload in memory
                return response

        return handle_authenticated

    def _authenticate(self, request: Request, context: AppContext) -> tuple[Grant, Gallery]:
        """Check the request's key, and find the gallery to which the request stays bound."""
        if not (key := self.key_of(request)):
            hint = "Send a key as `x-api-key` or `Authorization: Bearer`. `facecca key` prints it."
            raise ApiError("missing_key", hint)
        grant = context.keys.authenticate(key)
        own = _own_gallery(grant, context)
        request.scope["state"]["key_id"] = grant.id
        grant.require(self.role)
        name = grant.choose_gallery(self.gallery_of(request))
        return grant, own or context.service.gallery(name)

    def key_of(self, request: Request) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        return request.headers.get("x-api-key") or bearer

    def gallery_of(self, request: Request) -> str | None:
        """Check the names of the request's options, and return the gallery that it asks for."""
        query = request.query_params
        for name in query:
            if name not in self._known:
                known = ", ".join(sorted(self._known)) or "none"
                raise invalid(f"There is no option `{name[:64]}` here. This route takes: {known}.")
            if len(query.getlist(name)) > 1:
                raise invalid(f"Give the option `{name}` just once.")
        return query.get("gallery")

    def error_response(self, request: Request, error: ApiError) -> Response:
        return error.response()


def _own_gallery(grant: Grant, context: AppContext) -> Gallery | None:
    """Return the key's gallery. Raises Revoked if it is gone, even if another has its name."""
    if grant.gallery is None:
        return None
    with suppress(GalleryNotFound):
        gallery = context.service.gallery(grant.gallery, partial(context.keys.check, grant))
        if gallery.id == grant.gallery_id:
            return gallery
    raise Revoked
