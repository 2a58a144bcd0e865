"""Routes for the audit: its findings, and dismissing those that are wrong."""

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
    """Confirm that a face has the right label. The audit stops listing it, until it is moved."""
    await request.run_io(request.gallery.confirm_face, label, id, right=True)


@router.delete("/model/audit/confirmed/{label}/{id}", status_code=204)
@allow("manage")
async def unconfirm_face(request: ApiRequest, label: str, id: str) -> None:
    """Withdraw a face's confirmation, so that the audit may list it again."""
    await request.run_io(request.gallery.confirm_face, label, id, right=False)


@router.put("/model/audit/different/{label}/{other}", status_code=204)
@allow("manage")
async def confirm_different(request: ApiRequest, label: str, other: str) -> None:
    """Confirm that two labels are different people. The audit stops listing them as duplicates."""
    await request.run_io(request.gallery.distinguish, label, other, differ=True)


@router.delete("/model/audit/different/{label}/{other}", status_code=204)
@allow("manage")
async def unconfirm_different(request: ApiRequest, label: str, other: str) -> None:
    """Withdraw that confirmation, so that the audit may list the two as duplicates again."""
    await request.run_io(request.gallery.distinguish, label, other, differ=False)
