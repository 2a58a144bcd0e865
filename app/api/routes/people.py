"""Routes for people and their stored faces."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from app.api import schemas
from app.api.authenticated_route import AuthenticatedRoute, allow
from app.api.inputs import BINARY, Create, FaceChange, PersonChange
from app.api.request import ApiRequest
from app.service.results import Page, StoredFace, StoredPerson

PEOPLE_PER_PIECE = 200

router = APIRouter(route_class=AuthenticatedRoute, tags=["People"])


@router.get("/people", response_model=schemas.People)
@allow("manage")
async def list_people(
    request: ApiRequest,
    offset: Annotated[int, Query(ge=0, le=10**9, description="How many people to skip.")] = 0,
    limit: Annotated[int, Query(ge=0, le=100_000, description="How many people to list.")] = 100,
    search: Annotated[
        str, Query(description="Words to find in the label or in the metadata's values.")
    ] = "",
    cursor: Annotated[str, Query(description="The `next_cursor` of the page before.")] = "",
) -> Response:
    """List the people in order of label. `total` counts all who fit the search.

    Search and order ignore case and accents, and take `_` for a space.
    """
    page = await request.run_io(request.gallery.people, offset, limit, search=search, cursor=cursor)
    return StreamingResponse(_as_json(page), media_type="application/json")


def _as_json(page: Page[StoredPerson]) -> Iterator[bytes]:
    """Write a page in pieces, since the metadata of a long one may take gigabytes as one text."""
    yield b'{"people":['
    for start in range(0, len(page.items), PEOPLE_PER_PIECE):
        people = [
            schemas.ListedPerson(
                label=person.label,
                faces=len(person.faces),
                face_id=person.faces[0].face_id if person.faces else None,
                metadata=person.metadata,
            )
            for person in page.items[start : start + PEOPLE_PER_PIECE]
        ]
        yield (b"," if start else b"") + b",".join(map(to_json, people))
    yield b'],"total":%d,"next_cursor":%b}' % (page.total, to_json(page.next_cursor))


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
async def move_face(
    request: ApiRequest, id: str, change: FaceChange, create: Create = True
) -> StoredFace:
    """Move a face that has the wrong label to another person."""
    return await request.run_io(request.gallery.move_face, id, change.label, create=create)


@router.delete("/faces/{id}", status_code=204)
@allow("manage")
async def erase_face(request: ApiRequest, id: str) -> None:
    """Remove one face. A person who is left with neither faces nor metadata goes too."""
    await request.run_io(request.gallery.delete_face, id)
