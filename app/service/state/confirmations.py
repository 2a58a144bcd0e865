"""A user's answers to the audit: this face is right, and these two are different people.

They are kept in the people's records, so whatever stores, copies or erases a person does the same
to them. Two people who are known to differ hold one random id, which says nothing by itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from uuid import uuid4

from app.service.errors import Conflict, Invalid, NotFound
from app.service.state.directory import PeopleDirectory
from app.service.state.edits import Edit
from model.recognition.audit import Confirmed
from storage.records import MAX_DISTINCTIONS, PersonRecord


def confirm_face(directory: PeopleDirectory, label: str, face_id: str, right: bool) -> Edit[None]:
    """Note that a face is this person's, or take that back."""
    person = directory.person(label)
    if face_id not in person.face_ids:
        raise NotFound("face_not_found", f"{person.label!r} has no face with the id {face_id!r}.")
    if right == (face_id in person.confirmed):
        return Edit(None)
    confirmed = tuple(sorted({*person.confirmed} ^ {face_id}))
    return Edit(None, [replace(person, confirmed=confirmed)])


def distinguish(directory: PeopleDirectory, label: str, other: str, differ: bool) -> Edit[None]:
    """Note that two people are not one, or take that back."""
    one, two = pair = directory.person(label), directory.person(other)
    if one is two:
        raise Invalid("invalid_request", "Give the labels of two people.")
    shared = {*one.distinctions} & {*two.distinctions}
    if differ == bool(shared):
        return Edit(None)
    if not differ:
        return Edit(None, [_without(person, shared) for person in pair])
    for person in pair:
        if len(person.distinctions) >= MAX_DISTINCTIONS:
            raise Conflict(
                "person_full",
                f"{person.label!r} is already marked as different from {MAX_DISTINCTIONS} people, "
                "which is the most allowed.",
            )
    new = str(uuid4())
    return Edit(None, [replace(each, distinctions=(*each.distinctions, new)) for each in pair])


def partners_of_dropped(
    before: PeopleDirectory, drop: Collection[str], after: PeopleDirectory
) -> Iterator[PersonRecord]:
    """Those who were told apart from someone who has now gone, each without that distinction."""
    if lapsed := {each for person in drop for each in before.people[person].distinctions}:
        # A restore drops everyone and brings the same distinctions back, under new people's ids.
        for person in after.people.values():
            if person.id in before.people and not lapsed.isdisjoint(person.distinctions):
                yield _without(person, lapsed)


def confirmed_in(directory: PeopleDirectory) -> Confirmed:
    faces: set[tuple[str, int]] = set()
    holders = defaultdict(list)
    for person in directory.people.values():
        faces.update((person.id, person.face_ids.index(face)) for face in person.confirmed)
        for distinction in {*person.distinctions}:
            holders[distinction].append(person.id)
    return Confirmed(faces, {frozenset(ids) for ids in holders.values() if len(ids) == 2})


def _without(person: PersonRecord, distinctions: Collection[str]) -> PersonRecord:
    kept = tuple(each for each in person.distinctions if each not in distinctions)
    return replace(person, distinctions=kept)
