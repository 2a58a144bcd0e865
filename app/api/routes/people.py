"""Routes for people and their stored faces."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api import schemas
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.inputs import BINARY, FaceChange, PersonChange
from app.api.request import ApiRequest
from app.service.results import StoredFace, StoredPerson

router = APIRouter(route_class=AuthenticatedRoute, tags=["People"])


@router.get("/people")
@allow("manage")
async def list_people(
    request: ApiRequest,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=0, le=100_000)] = 100,
    search: Annotated[str, Query(description="Only labels that hold this, in any case.")] = "",
) -> schemas.People:
    """List the people in order of label. `total` counts all who fit the search."""

    def listing() -> schemas.People:
        page = request.gallery.people(offset, limit, containing=search)
        people = [
            schemas.ListedPerson(
                label=person.label,
                faces=len(person.faces),
                face_id=person.faces[0].face_id if person.faces else None,
            )
            for person in page.items
        ]
        return schemas.People(people=people, total=page.total)

    return await request.run_io(listing)


@router.get("/people/{label}")
@allow("manage")
async def show_person(request: ApiRequest, label: str) -> StoredPerson:
    """Show one person's metadata and faces."""
    return await request.run_io(request.gallery.person, label)


@router.patch("/people/{label}")
@allow("manage")
async def change_person(request: ApiRequest, label: str, change: PersonChange) -> StoredPerson:
    """Rename a person, replace their metadata, or merge them into another."""
    update = partial(request.gallery.update_person, metadata=change.metadata, merge=change.merge)
    return await request.run_io(update, label, new_label=change.label)


@router.delete("/people/{label}", status_code=204)
@allow("manage")
async def erase_person(request: ApiRequest, label: str) -> None:
    """Remove a person's name, crops and features from every file."""
    await request.run_io(request.gallery.delete_person, label)


@router.get(
    "/faces/{id}/image",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {"schema": BINARY}}}},
)
@allow("manage")
async def show_face(request: ApiRequest, id: str) -> Response:
    """Download the stored crop of one face, as a JPEG."""
    return Response(await request.run_io(request.gallery.face_image, id), media_type="image/jpeg")


@router.patch("/faces/{id}")
@allow("manage")
async def move_face(request: ApiRequest, id: str, change: FaceChange) -> StoredFace:
    """Give one face to another person."""
    return await request.run_io(request.gallery.move_face, id, change.label)


@router.delete("/faces/{id}", status_code=204)
@allow("manage")
async def erase_face(request: ApiRequest, id: str) -> None:
    """Remove one face. A person who is left with neither faces nor metadata goes too."""
    await request.run_io(request.gallery.delete_face, id)
