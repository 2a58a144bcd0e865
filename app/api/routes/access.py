"""Routes for keys and sign-in links."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from app.api import schemas
from app.api.auth.keys import Grant
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.errors import api_error_for
from app.api.inputs import KeyRequest
from app.api.request import ApiRequest, AppContext
from storage.errors import StorageError

router = APIRouter(route_class=AuthenticatedRoute, tags=["Keys"])
open_router = APIRouter(include_in_schema=False)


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
    """Make a key for one gallery: `manage` for its admin, `identify` for a kiosk or a camera."""
    create = request.context.keys.create
    key, grant = await request.run_io(
        create, wanted.role, wanted.gallery, wanted.name, wanted.liveness
    )
    return schemas.NewKey(key=key, **vars(grant))


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(request: ApiRequest, id: str) -> None:
    """Revoke a key. Its very next request is refused."""
    await request.run_io(request.context.keys.revoke, id)


@router.post("/links", status_code=201)
async def create_sign_in_link(request: ApiRequest) -> schemas.SignInLink:
    """Make a link that opens the owner's console. It works once, within ten minutes."""
    return schemas.SignInLink(path=await request.run_io(request.context.links.create))


@open_router.post("/links/redeem")
async def redeem_sign_in_link(request: Request) -> Response:
    """Give the console the owner's key for a link's token, which it sends in place of a key."""
    context: AppContext = request.app.state.context
    try:
        key = await asyncio.to_thread(context.links.redeem, request.headers.get("x-api-key", ""))
    except StorageError as error:
        return api_error_for(error, request.scope).response()
    return JSONResponse({"key": key})
