"""Checks a caller's key, role, gallery and option names, for HTTP routes and WebSockets alike."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi.dependencies.models import Dependant
from starlette.requests import HTTPConnection

from app.api.auth.keys import OWNER, Grant, Role
from app.api.errors import ApiError, api_error_for, invalid
from app.api.request import AppContext
from app.service.errors import Revoked
from app.service.gallery import Gallery
from storage.errors import GalleryNotFound


class KeyCheck:
    """Adds the checks to one of FastAPI's route classes. List this mixin first among the bases."""

    dependant: Dependant

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)  # type: ignore[call-arg]
        self.role: Role = getattr(endpoint, "role", "owner")
        self.takes_gallery: bool = getattr(endpoint, "takes_gallery", False)
        self.option_names = _option_names(self.dependant)
        if self.takes_gallery:
            self.option_names.add("gallery")

    async def authenticate(self, request: HTTPConnection) -> tuple[Grant, Gallery]:
        """Check the request's key, and find the gallery to which the request stays bound."""
        context: AppContext = request.app.state.context
        if context.settings.database_url:
            return await asyncio.to_thread(self._authenticate, request, context)
        return self._authenticate(request, context)  # a data folder's keys are in memory

    def _authenticate(self, request: HTTPConnection, context: AppContext) -> tuple[Grant, Gallery]:
        if not (key := self.key_of(request)):
            hint = "Send a key as `x-api-key` or `Authorization: Bearer`. `facecca key` prints it."
            raise ApiError("missing_key", hint)
        grant = context.keys.authenticate(key)
        own = _own_gallery(grant, context)
        request.scope["state"]["key_id"] = grant.id
        grant.require(self.role)
        name = grant.choose_gallery(self.gallery_of(request))
        return grant, own or context.service.gallery(name)

    def key_of(self, request: HTTPConnection) -> str:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        return request.headers.get("x-api-key") or bearer

    def gallery_of(self, request: HTTPConnection) -> str | None:
        """Check the names of the request's options, and return the gallery that it asks for."""
        query = request.query_params
        for name in query:
            if name not in self.option_names:
                known = ", ".join(sorted(self.option_names)) or "none"
                raise invalid(f"There is no option `{name[:64]}` here. This route takes: {known}.")
            if len(query.getlist(name)) > 1:
                raise invalid(f"Give the option `{name}` just once.")
        return query.get("gallery")


def route_error_for(error: Exception, grant: Grant | None, request: HTTPConnection) -> ApiError:
    """Translate a route's error. If a key's gallery was deleted meanwhile, the key is revoked."""
    revoked = isinstance(error, GalleryNotFound) and grant not in (None, OWNER)
    return api_error_for(Revoked() if revoked else error, request.scope)


def _option_names(dependant: Dependant) -> set[str]:
    own = {parameter.alias for parameter in dependant.query_params}
    return own.union(*map(_option_names, dependant.dependencies))


def _own_gallery(grant: Grant, context: AppContext) -> Gallery | None:
    """Return the key's gallery. Raises Revoked if it is gone, even if another has its name."""
    if grant.gallery is None:
        return None
    with suppress(GalleryNotFound):
        gallery = context.service.gallery(grant.gallery, partial(context.keys.check, grant))
        if gallery.id == grant.gallery_id:
            return gallery
    raise Revoked
