"""Routes for whole galleries: making them, what they have learned, and their backups."""

import asyncio
import tempfile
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

router = APIRouter(route_class=GatedRoute, tags=["Galleries"])


@router.get("/galleries")
@allow("manage", gallery=False)
async def list_galleries(call: Call) -> schemas.Galleries:
    """The galleries that this key may use."""
    galleries = await call.errand(call.context.service.galleries)
    visible = [gallery for gallery in galleries if call.grant.gallery in (None, gallery.name)]
    return schemas.Galleries.model_validate({"galleries": visible})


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
    model = await call.errand(lambda: service.gallery(name).summary())
    return schemas.Gallery(name=name, people=model.people, faces=model.faces, version=model.version)


@router.delete("/galleries/{name}", status_code=204)
async def erase_gallery(call: Call, name: str) -> None:
    """Erase a gallery and everyone in it, and revoke its keys."""

    def erase() -> None:
        call.context.service.delete_gallery(name)
        call.context.keys.revoke_gallery(name)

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
    return await call.bulk(lambda: call.gallery.audit())


@router.get(
    "/backup",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {"schema": BINARY}}}},
)
@allow("manage")
async def back_up(call: Call) -> StreamingResponse:
    """The gallery as one archive. It holds faces and names: keep it as safe as the data folder."""
    pieces = await call.errand(lambda: call.gallery.backup())
    disposition = f'attachment; filename="facecca-{call.gallery_name}.zip"'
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
    gallery, settings = await call.errand(lambda: call.gallery), call.context.settings
    try:
        # The file has no name, so nothing is left of it however the process ends.
        with tempfile.TemporaryFile(dir=None if settings.database_url else settings.data) as file:
            await _spool(call, file, settings.max_restore_mb * MEGABYTE)
            return await call.bulk(lambda: gallery.restore(file, replace=replace))
    except OSError as error:
        raise DiskFailure(f"The archive cannot be kept on disk: {error.strerror}.") from error


async def _spool(call: Call, file: IO[bytes], limit: int) -> None:
    announced = int(call.headers.get("content-length", 0))
    async for chunk in call.stream():
        if max(announced, file.tell() + len(chunk)) > limit:
            raise too_large("An archive", limit, "Raise FACECCA_MAX_RESTORE_MB.")
        await asyncio.to_thread(file.write, chunk)
        call.upload.hold(0)
    file.seek(0)
