"""Routes for whole galleries: making them, what they have learned, and their backups."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from app.api import schemas
from app.api.call import Call
from app.api.gate import GatedRoute, allow
from app.api.inputs import BINARY, takes
from app.api.refusals import invalid, too_large
from app.service.results import Findings, ModelSummary
from app.settings import MEGABYTE
from storage.errors import DiskFailure

BYTES_PER_CHECK = 8 * MEGABYTE  # of an upload, between two checks that its key still works

router = APIRouter(route_class=GatedRoute, tags=["Galleries"])


@router.get("/galleries")
@allow("manage", gallery=False)
async def list_galleries(call: Call) -> schemas.Galleries:
    """The galleries that this key may use."""
    service, gallery = call.context.service, call.gallery
    if call.grant.gallery is None:
        return schemas.Galleries.model_validate({"galleries": await call.errand(service.galleries)})
    return schemas.Galleries(galleries=[_listed(gallery.name, await call.errand(gallery.summary))])


@router.put(
    "/galleries/{name}",
    status_code=201,
    responses={200: {"model": schemas.Gallery, "description": "It was already there"}},
)
async def create_gallery(call: Call, name: str, response: Response) -> schemas.Gallery:
    """Make an empty gallery, with a model of its own."""
    service = call.context.service
    if not await call.errand(lambda: service.create_gallery(name)):
        response.status_code = 200
    return _listed(name, await call.errand(lambda: service.gallery(name).summary()))


@router.delete("/galleries/{name}", status_code=204)
async def erase_gallery(call: Call, name: str) -> None:
    """Erase a gallery and everyone in it, and revoke its keys."""

    def erase() -> None:
        call.context.service.delete_gallery(name)
        call.context.keys.discard_dead()

    await call.errand(erase)


@router.get("/model")
@allow("manage")
async def show_model(call: Call) -> schemas.ModelReport:
    """What the gallery's model has learned, and how often it expects to be wrong."""
    report = await call.errand(lambda: call.gallery.report())
    return schemas.ModelReport.model_validate(vars(report.learned) | vars(report.model))


@router.get("/model/audit", response_model=schemas.Audit)
@allow("manage")
async def audit_gallery(call: Call) -> Findings:
    """Faces that are probably mislabelled, and people who are probably enrolled twice."""
    workers = call.context.workers
    async with workers.audits.of(call.gallery.id):
        return await call.bulk(call.gallery.audit, workers.whole_gallery_jobs)


@router.get(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
)
@allow("manage")
async def back_up(call: Call) -> StreamingResponse:
    """The gallery as one archive. It holds faces and names: keep it as safe as the data folder."""
    pieces = _download(call, await call.errand(call.gallery.backup))
    disposition = f'attachment; filename="facecca-{call.gallery.name}.zip"'
    return StreamingResponse(pieces, 200, {"Content-Disposition": disposition}, "application/zip")


@router.post(
    "/restore",
    response_model=schemas.ModelSummary,
    openapi_extra=takes(whole="application/octet-stream"),
)
@allow("manage")
async def restore(
    call: Call,
    replace: Annotated[
        bool, Query(description="Drop the people who are there, and bring back erased ones.")
    ] = False,
) -> ModelSummary:
    """Load a backup, sent as the whole body, into an empty gallery."""
    if call.is_multipart:
        raise invalid("Send the archive as the whole body: `curl -X POST -T backup.zip`.")
    settings, workers = call.context.settings, call.context.workers
    folder = None if settings.database_url else settings.data
    try:
        # One at a time for a gallery, from before the upload, which bounds the disk space too.
        async with workers.restores.of(call.gallery.id):
            # The file has no name, so nothing is left of it however the process ends.
            with tempfile.TemporaryFile(dir=folder) as file:
                await _spool(call, file, settings.max_restore_mb * MEGABYTE)
                load = partial(call.gallery.restore, file, replace=replace)
                return await call.bulk(load, workers.whole_gallery_jobs)
    except OSError as error:
        raise DiskFailure(f"The archive cannot be kept on disk: {error.strerror}.") from error


def _listed(name: str, model: ModelSummary) -> schemas.Gallery:
    return schemas.Gallery(name=name, people=model.people, faces=model.faces, version=model.version)


async def _download(call: Call, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (piece := await call.errand(lambda: next(pieces, None))) is not None:
        yield piece


async def _spool(call: Call, file: IO[bytes], limit: int) -> None:
    announced = int(call.headers.get("content-length", 0))
    next_check = 0
    async for chunk in call.stream():
        if max(announced, file.tell() + len(chunk)) > limit:
            raise too_large("An archive", limit, "Raise FACECCA_MAX_RESTORE_MB.")
        if file.tell() >= next_check:
            await call.errand(call.gallery.check_access)
            next_check += BYTES_PER_CHECK
        await asyncio.to_thread(file.write, chunk)
        call.upload.hold(0)
    file.seek(0)
