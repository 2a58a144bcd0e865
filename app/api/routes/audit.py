"""Routes for the audit: its findings, and the answers that put one to rest."""

from fastapi import APIRouter

from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.request import ApiRequest
from app.service.results import Audit

router = APIRouter(route_class=AuthenticatedRoute, tags=["Audit"])


@router.get("/model/audit")
@allow("manage")
async def audit_gallery(request: ApiRequest) -> Audit:
    """Find faces that are probably mislabelled, and people who are probably enrolled twice."""
    pools = request.context.pools
    async with pools.audits.of(request.gallery.id):
        return await request.run_bulk(request.gallery.audit, pools.whole_gallery_jobs)


@router.put("/model/audit/confirmed/{label}/{id}", status_code=204)
@allow("manage")
async def confirm_face(request: ApiRequest, label: str, id: str) -> None:
    """Say that this face is this person's. The audit stops doubting it, until it is moved."""
    await request.run_io(request.gallery.confirm_face, label, id, right=True)


@router.delete("/model/audit/confirmed/{label}/{id}", status_code=204)
@allow("manage")
async def unconfirm_face(request: ApiRequest, label: str, id: str) -> None:
    """Let the audit doubt this face again."""
    await request.run_io(request.gallery.confirm_face, label, id, right=False)


@router.put("/model/audit/different/{label}/{other}", status_code=204)
@allow("manage")
async def confirm_different(request: ApiRequest, label: str, other: str) -> None:
    """Say that these are two people. The audit stops taking them for one. No score changes."""
    await request.run_io(request.gallery.distinguish, label, other, differ=True)


@router.delete("/model/audit/different/{label}/{other}", status_code=204)
@allow("manage")
async def unconfirm_different(request: ApiRequest, label: str, other: str) -> None:
    """Let the audit take these two for one person again."""
    await request.run_io(request.gallery.distinguish, label, other, differ=False)
