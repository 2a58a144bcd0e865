"""Routes for keys."""

from fastapi import APIRouter

from app.api import schemas
from app.api.auth.keys import Grant
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.inputs import KeyRequest
from app.api.request import ApiRequest

router = APIRouter(route_class=AuthenticatedRoute, tags=["Keys"])


@router.get("/me", response_model=schemas.Key)
@allow("identify", gallery=False)
async def show_own_key(request: ApiRequest) -> Grant:
    """Show what the key of this request may do."""
    return request.grant


@router.get("/keys")
async def list_keys(request: ApiRequest) -> schemas.KeyList:
    """List the keys that the owner has made, oldest first, without their secrets."""
    grants = await request.run_io(request.context.keys.grants)
    return schemas.KeyList.model_validate({"keys": grants})


@router.post("/keys", status_code=201)
async def create_key(request: ApiRequest, wanted: KeyRequest) -> schemas.NewKey:
    """Make a key for one gallery: `manage` for a tenant, `identify` for a kiosk or a camera."""
    create = request.context.keys.create
    key, grant = await request.run_io(
        create, wanted.role, wanted.gallery, wanted.name, wanted.liveness
    )
    return schemas.NewKey(key=key, **vars(grant))


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(request: ApiRequest, id: str) -> None:
    """Revoke a key. Its very next request is refused."""
    await request.run_io(request.context.keys.revoke, id)
