"""Routes for whoever runs the service: health checks and metrics."""

import asyncio

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api import schemas
from app.api.authenticated_route import AuthenticatedRoute
from app.api.errors import ApiError
from app.api.request import ApiRequest
from app.service.service import Service

router = APIRouter(route_class=AuthenticatedRoute, tags=["Operations"])
open_router = APIRouter(tags=["Operations"])


@open_router.get("/health")
async def health(request: Request) -> schemas.Health:
    """Tell whether the service is ready: 503 while the database is out of reach. Needs no key."""
    service: Service = request.app.state.context.service
    if not await asyncio.to_thread(service.ready):  # in no pool, so load cannot fail it
        message = "The store cannot be reached. The service recovers by itself once it can."
        raise ApiError("storage_unavailable", message, engine=service.engine.name)
    return await alive(request)


@open_router.get("/health/live")
async def alive(request: Request) -> schemas.Health:
    """Tell whether the process is alive, whatever the database is doing. Needs no key."""
    service: Service = request.app.state.context.service
    engine = service.engine
    return schemas.Health(engine=engine.name, network=engine.network, notice=service.notice)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: ApiRequest) -> PlainTextResponse:
    """Report the metrics in Prometheus's text format."""
    text = await request.run_io(request.context.metrics.render)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
