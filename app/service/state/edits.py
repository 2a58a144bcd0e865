"""The changes that can be made to a gallery, each a pure function from a directory to an `Edit`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

from app.service.errors import Conflict
from app.service.labels import Metadata, normalise, valid_label, valid_metadata, valid_spelling
from app.service.results import StoredFace, StoredPerson
from app.service.state.directory import PeopleDirectory, show_face, show_person
from app.settings import Settings
from model.box import Box
from storage.npz import Arrays
from storage.records import Crop, FaceRecord, PersonRecord

T = TypeVar("T")


class FaceData(NamedTuple):
    """Where a face's content is: a row of some stacked views, and a way to get its crop."""

    views: Arrays
    row: int
    crop: Callable[[], Crop]


@dataclass(frozen=True)
class Edit(Generic[T]):
    """People to add or replace and ids to drop, with what to tell the caller.

    A face that is stored already takes its content along, so only new faces need `face_data`.
    `erased_labels` are the labels that are being erased, rather than merged or renamed.
    """

    result: T
    put: Collection[PersonRecord] = ()
    drop: Collection[str] = ()
    face_data: Mapping[str, FaceData] = field(default_factory=dict)
    erased_labels: Collection[str] = ()


class PersonUpdate(NamedTuple):
    label: str | None
    metadata: dict[str, Any] | None
    merge: bool


def create_person(directory: PeopleDirectory, label: str) -> Edit[StoredPerson]:
    person = person_for(directory, label)
    if person.id in directory.people:
        raise Conflict("label_exists", f"{label!r} is already enrolled.")
    return Edit(show_person(person), put=[person])


def update_person(
    directory: PeopleDirectory, label: str, update: PersonUpdate, settings: Settings
) -> Edit[StoredPerson]:
    person = directory.person(label)
    new_label = person.label if update.label is None else valid_spelling(update.label)
    other = directory.in_any_case(new_label)
    if other is person and new_label != person.label:
        other = directory.changed((), [person.id]).in_any_case(new_label)
    if other is None or other is person:
        updated, drop = person if other else replace(person, label=valid_label(new_label)), []
    else:
        refuse_other_case(other, new_label)
        if not update.merge:
            raise Conflict(
                "label_exists",
                f"{new_label!r} is already enrolled. To join the two people, ask for a merge.",
            )
        updated, drop = with_faces(other, person.faces, settings), [person.id]
        if update.metadata is None:
            both = valid_metadata(person.metadata | other.metadata, settings.max_metadata_bytes)
            updated = replace(updated, metadata=both)
    if update.metadata is not None:
        updated = replace(updated, metadata=update.metadata)
    return Edit(show_person(updated), [updated] if differs(updated, person) else [], drop)


def delete_person(directory: PeopleDirectory, label: str) -> Edit[StoredPerson]:
    person = directory.person(label)
    return Edit(show_person(person), drop=[person.id], erased_labels=[person.label])


def delete_everyone(directory: PeopleDirectory) -> Edit[int]:
    labels = [person.label for person in directory.people.values()]
    return Edit(len(labels), drop=list(directory.people), erased_labels=labels)


def delete_face(directory: PeopleDirectory, face_id: str, keep_person: bool) -> Edit[StoredFace]:
    directory.face(face_id)
    edit = delete_faces(directory, [face_id], keep_person)
    return Edit(edit.result[0], edit.put, edit.drop, erased_labels=edit.erased_labels)


def delete_faces(
    directory: PeopleDirectory, face_ids: Sequence[str], keep_people: bool
) -> Edit[list[StoredFace]]:
    found = {
        face_id: directory.face(face_id) for face_id in face_ids if face_id in directory.owners
    }
    put, emptied = [], {}
    for person in {person.id: person for person, _ in found.values()}.values():
        rest = person.with_only(set(person.face_ids) - found.keys())
        if rest.faces or person.metadata or keep_people:
            put.append(rest)
        else:
            emptied[person.id] = person.label
    deleted = [show_face(person, person.faces[row]) for person, row in found.values()]
    return Edit(deleted, put, list(emptied), erased_labels=list(emptied.values()))


def move_face(
    directory: PeopleDirectory, face_id: str, label: str, create: bool, settings: Settings
) -> Edit[StoredFace]:
    (person, row), target = directory.face(face_id), person_for(directory, label, create)
    face = person.faces[row]
    if target is person:
        return Edit(show_face(person, face))
    moved = show_face(target, same_face(target, face) or face)
    removal = delete_face(directory, face_id, keep_person=False)
    return Edit(moved, [*removal.put, with_faces(target, [face], settings)], removal.drop)


def person_for(directory: PeopleDirectory, label: str, create: bool = True) -> PersonRecord:
    """The person with this label or, if `create` allows it, a new one."""
    if not create:
        return directory.person(label)
    person = directory.in_any_case(label) or PersonRecord(str(uuid4()), valid_label(label), {}, ())
    refuse_other_case(person, label)
    return person


def with_metadata(person: PersonRecord, added: Metadata, settings: Settings) -> PersonRecord:
    """The person with these keys added to their metadata, or replaced in it."""
    if not added:
        return person
    merged = valid_metadata(person.metadata | added, settings.max_metadata_bytes)
    return replace(person, metadata=merged)


def differs(person: PersonRecord, stored: PersonRecord | None) -> bool:
    # Metadata is compared as text too, because Python holds 1 and true to be equal.
    return stored is None or person != stored or repr(person.metadata) != repr(stored.metadata)


def refuse_other_case(person: PersonRecord, label: str) -> None:
    if normalise(person.label) != normalise(label):
        raise Conflict(
            "label_case",
            f"{label!r} differs only by case from {person.label!r}. Use {person.label!r} for the "
            "same person, or a different label for another.",
        )


def with_faces(
    person: PersonRecord, faces: Iterable[FaceRecord], settings: Settings
) -> PersonRecord:
    """The person with those of the faces that they do not have yet."""
    new = [face for face in faces if not same_face(person, face)]
    if new and len(person.faces) + len(new) > settings.max_faces_per_person:
        raise Conflict(
            "person_full",
            f"A person may have {settings.max_faces_per_person} faces, and {person.label!r} would "
            f"have {len(person.faces) + len(new)}. Delete some first.",
        )
    return replace(person, faces=(*person.faces, *new))


def same_face(person: PersonRecord, face: FaceRecord) -> FaceRecord | None:
    """Their face from the same file and place, if any. Engines draw slightly different boxes."""
    for own in person.faces:
        if own.photo == face.photo:
            one, other = Box(*own.box), Box(*face.box)
            if one.holds(*other.centre) and other.holds(*one.centre):
                return own
    return None
