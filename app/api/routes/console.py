"""Serves the console's files to anyone: they hold no data, and the page asks for the key."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[2] / "console" / "static"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}

open_router = APIRouter(include_in_schema=False)


@open_router.get("/")
async def page(request: Request) -> Response:
    return await file(request, "index.html")


@open_router.get("/console/{path:path}")
async def file(request: Request, path: str) -> Response:
    files = StaticFiles(directory=FOLDER, check_dir=False)
    response = await files.get_response(path, request.scope)
    response.headers.update(HEADERS)
    return response
