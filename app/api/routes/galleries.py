"""Routes for whole galleries: making them, what they have learned, and their backups."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from app.api import schemas
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.body import is_multipart
from app.api.errors import invalid, too_large
from app.api.inputs import BINARY, takes
from app.api.request import ApiRequest
from app.resources import MEGABYTE
from app.service.results import GallerySummary, ModelReport, ModelSummary
from storage.errors import DiskFailure

BYTES_PER_KEY_CHECK = 8 * MEGABYTE  # so that revoking a key ends a long upload

router = APIRouter(route_class=AuthenticatedRoute, tags=["Galleries"])


@router.get("/galleries")
@allow("manage", gallery=False)
async def list_galleries(request: ApiRequest) -> schemas.Galleries:
    """List the galleries that this key may use."""
    service, gallery = request.context.service, request.gallery
    if request.grant.gallery is None:
        return schemas.Galleries(galleries=await request.run_io(service.galleries))
    own = _listed(gallery.name, await request.run_io(gallery.summary))
    return schemas.Galleries(galleries=[own])


@router.put(
    "/galleries/{name}",
    status_code=201,
    responses={200: {"model": GallerySummary, "description": "It was already there"}},
)
async def create_gallery(request: ApiRequest, name: str, response: Response) -> GallerySummary:
    """Make an empty gallery, with a model of its own."""
    service = request.context.service
    if not await request.run_io(service.create_gallery, name):
        response.status_code = 200
    return _listed(name, await request.run_io(lambda: service.gallery(name).summary()))


@router.delete("/galleries/{name}", status_code=204)
async def erase_gallery(request: ApiRequest, name: str) -> None:
    """Erase a gallery and everyone in it, and revoke its keys."""

    def erase() -> None:
        request.context.service.delete_gallery(name)
        request.context.keys.discard_dead()

    await request.run_io(erase)


@router.get("/model")
@allow("manage")
async def show_model(request: ApiRequest) -> ModelReport:
    """Show the gallery's health, its match threshold and its estimated error rates."""
    return await request.run_io(request.gallery.report)


@router.get(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
)
@allow("manage")
async def back_up(request: ApiRequest) -> StreamingResponse:
    """Download the gallery as a zip. It holds faces and names: keep it as safe as the data."""
    pieces = _download(request, await request.run_io(request.gallery.backup))
    disposition = f'attachment; filename="facecca-{request.gallery.name}.zip"'
    return StreamingResponse(pieces, 200, {"Content-Disposition": disposition}, "application/zip")


@router.post("/restore", openapi_extra=takes(whole="application/octet-stream"))
@allow("manage")
async def restore(
    request: ApiRequest,
    replace: Annotated[
        bool,
        Query(
            description="If true, restore into a gallery that is not empty. Everyone enrolled "
            "since the backup is erased, and everyone erased since comes back."
        ),
    ] = False,
) -> ModelSummary:
    """Load a backup, sent as the whole body, into an empty gallery."""
    if is_multipart(request):
        raise invalid("Send the archive as the whole body: `curl -X POST -T backup.zip`.")
    settings, pools = request.context.settings, request.context.pools
    folder = None if settings.database_url else settings.data
    try:
        # One at a time for a gallery, from before the upload, which bounds the disk space too.
        async with pools.restores.of(request.gallery.id):
            # The file has no name, so nothing is left of it however the process ends.
            with tempfile.TemporaryFile(dir=folder) as file:
                await _spool(request, file, settings.max_restore_mb * MEGABYTE)
                load = partial(request.gallery.restore, file, replace=replace)
                return await request.run_bulk(load, pools.whole_gallery_jobs)
    except OSError as error:
        raise DiskFailure(f"The archive cannot be kept on disk: {error.strerror}.") from error


def _listed(name: str, model: ModelSummary) -> GallerySummary:
    return GallerySummary(name, model.people, model.faces, model.version)


async def _download(request: ApiRequest, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (piece := await request.run_io(lambda: next(pieces, None))) is not None:
        yield piece


async def _spool(request: ApiRequest, file: IO[bytes], limit: int) -> None:
    """Copy the body to the file and rewind it, checking now and then that the key still works."""
    announced = int(request.headers.get("content-length", 0))
    next_check = 0
    async for chunk in request.stream():
        if max(announced, file.tell() + len(chunk)) > limit:
            raise too_large("An archive", limit, "Raise FACECCA_MAX_RESTORE_MB.")
        if file.tell() >= next_check:
            await request.run_io(request.gallery.check_access)
            next_check += BYTES_PER_KEY_CHECK
        await asyncio.to_thread(file.write, chunk)
        request.upload.hold(0)  # the chunk is no longer in memory
    file.seek(0)
