"""Routes for keys."""

from fastapi import APIRouter

from app.api import schemas
from app.api.call import Call
from app.api.gate import GatedRoute, allow
from app.api.inputs import KeyRequest
from app.api.keys import Grant

router = APIRouter(route_class=GatedRoute, tags=["Keys"])


@router.get("/me", response_model=schemas.Key)
@allow("identify", gallery=False)
async def show_own_key(call: Call) -> Grant:
    """What the key of this request may do."""
    return call.grant


@router.get("/keys")
async def list_keys(call: Call) -> schemas.Keys:
    """The keys that the owner has made, oldest first, without their secrets."""
    return schemas.Keys.model_validate({"keys": await call.errand(call.context.keys.grants)})


@router.post("/keys", status_code=201)
async def create_key(call: Call, wanted: KeyRequest) -> schemas.NewKey:
    """Make a key for one gallery: `manage` for a tenant, `identify` for a kiosk or a camera."""
    key, grant = await call.errand(
        lambda: call.context.keys.create(wanted.role, wanted.gallery, wanted.name)
    )
    return schemas.NewKey(key=key, **vars(grant))


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(call: Call, id: str) -> None:
    """Revoke a key. Its very next request is refused."""
    await call.errand(lambda: call.context.keys.revoke(id))
