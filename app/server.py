"""Builds the application. Only this module knows both the native API and CompreFace's."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from app.api.auth.keys import Keys
from app.api.auth.links import SignInLinks
from app.api.errors import api_error_for
from app.api.monitoring.metrics import Metrics
from app.api.monitoring.middleware import MetricsMiddleware
from app.api.openapi import DESCRIPTION, complete
from app.api.pools import Pools
from app.api.request import AppContext
from app.api.routes import (
    access,
    audit,
    console,
    galleries,
    operations,
    people,
    preview,
    recognition,
    video,
)
from app.api.uploads.budget import UploadBudget
from app.compreface import photos, subjects
from app.resources import MEGABYTE
from app.service.service import Service
from app.settings import Settings

ROUTERS = (
    recognition.router,
    preview.router,
    video.router,
    people.router,
    galleries.router,
    audit.router,
    access.router,
    access.open_router,
    operations.router,
    operations.open_router,
    console.open_router,
    photos.router,
    subjects.router,  # last: it answers for the rest of /api/v1
)
ROUTES = [route for router in ROUTERS for route in router.routes]


def create_app(settings: Settings, service: Service, pools: Pools, owner_key: str) -> FastAPI:
    app = FastAPIOffline(
        title="facecca",
        version=version("facecca"),
        description=DESCRIPTION,
        routes=ROUTES,  # in one flat list, which is matched faster than included routers
        redoc_url=None,  # it loads a logo from another site
        redirect_slashes=False,  # /people/a%2F must not reach the person "a"
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers={HTTPException: _error_response},
    )
    plain_document = app.openapi
    app.openapi = cache(lambda: complete(plain_document(), ROUTES))  # type: ignore[method-assign]

    upload_budget = UploadBudget(settings.max_buffered_mb * MEGABYTE, settings.upload_timeout)
    metrics = Metrics(service, pools, upload_budget)
    keys, links = Keys(owner_key, service.store), SignInLinks(owner_key, service.store)
    app.state.context = AppContext(settings, service, keys, links, pools, upload_budget, metrics)

    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "Server-Timing", "X-Request-ID"],
        )
    app.add_middleware(MetricsMiddleware, metrics=metrics)
    return app


async def _error_response(request: Request, error: Exception) -> Response:
    """Answer an error that comes from an unknown path or method, or from a route with no key."""
    return api_error_for(error, request.scope).response()
