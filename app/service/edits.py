"""The changes that can be made to a gallery, each a pure function from a roster to an `Edit`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

from app.errors import Conflict
from app.labels import valid_label, valid_metadata
from app.service.options import Limits
from app.service.results import StoredFace, StoredPerson
from app.service.roster import Roster, show_face, show_person
from storage.npz import Arrays
from storage.records import Crop, Entry, FaceEntry

T = TypeVar("T")


class Material(NamedTuple):
    """Where a face's content is: a row of some stacked views, and a way to get its crop."""

    views: Arrays
    row: int
    crop: Callable[[], Crop]


@dataclass(frozen=True)
class Edit(Generic[T]):
    """People to add or replace and ids to drop, with what to tell the caller.

    A face that is stored already takes its content along, so only new faces need `material`.
    `forgotten` are the labels that are being erased, rather than merged or renamed.
    """

    result: T
    put: Collection[Entry] = ()
    drop: Collection[str] = ()
    material: Mapping[str, Material] = field(default_factory=dict)
    forgotten: Collection[str] = ()


class Update(NamedTuple):
    label: str
    metadata: dict[str, Any] | None
    merge: bool


def create_person(roster: Roster, label: str) -> Edit[StoredPerson]:
    person = person_for(roster, label)
    if person.id in roster.people:
        raise Conflict("label_exists", f"{label!r} is already enrolled.")
    return Edit(show_person(person), put=[person])


def update_person(roster: Roster, label: str, update: Update, limits: Limits) -> Edit[StoredPerson]:
    person, new_label = roster.person(label), valid_label(update.label)
    other = roster.in_any_case(new_label)
    if other is None or other is person:
        updated, drop = replace(person, label=new_label), []
    else:
        refuse_other_case(other, new_label)
        if not update.merge:
            raise Conflict(
                "label_exists",
                f"{new_label!r} is already enrolled. To join the two people, ask for a merge.",
            )
        updated, drop = with_faces(other, person.faces, limits), [person.id]
        if update.metadata is None:
            both = valid_metadata(person.metadata | other.metadata, limits.max_metadata_bytes)
            updated = replace(updated, metadata=both)
    if update.metadata is not None:
        updated = replace(updated, metadata=update.metadata)
    # By their text, because Python holds 1 and true to be equal.
    return Edit(show_person(updated), [] if repr(updated) == repr(person) else [updated], drop)


def delete_person(roster: Roster, label: str) -> Edit[StoredPerson]:
    person = roster.person(label)
    return Edit(show_person(person), drop=[person.id], forgotten=[person.label])


def delete_everyone(roster: Roster) -> Edit[int]:
    labels = [person.label for person in roster.people.values()]
    return Edit(len(labels), drop=list(roster.people), forgotten=labels)


def delete_face(roster: Roster, face_id: str, keep_person: bool) -> Edit[StoredFace]:
    roster.face(face_id)
    edit = delete_faces(roster, [face_id], keep_person)
    return Edit(edit.result[0], edit.put, edit.drop, forgotten=edit.forgotten)


def delete_faces(
    roster: Roster, face_ids: Sequence[str], keep_people: bool
) -> Edit[list[StoredFace]]:
    found = {face_id: roster.face(face_id) for face_id in face_ids if face_id in roster.owners}
    put, emptied = [], {}
    for person in {person.id: person for person, _ in found.values()}.values():
        faces = tuple(face for face in person.faces if face.id not in found)
        if faces or person.metadata or keep_people:
            put.append(replace(person, faces=faces))
        else:
            emptied[person.id] = person.label
    deleted = [show_face(person, person.faces[row]) for person, row in found.values()]
    return Edit(deleted, put, list(emptied), forgotten=list(emptied.values()))


def move_face(roster: Roster, face_id: str, label: str, limits: Limits) -> Edit[StoredFace]:
    (person, row), target = roster.face(face_id), person_for(roster, valid_label(label))
    face = person.faces[row]
    if target is person:
        return Edit(show_face(person, face))
    moved = show_face(target, same_face(target, face) or face)
    removal = delete_face(roster, face_id, keep_person=False)
    return Edit(moved, [*removal.put, with_faces(target, [face], limits)], removal.drop)


def person_for(roster: Roster, label: str) -> Entry:
    """The person with this label, or a new one."""
    person = roster.in_any_case(label) or Entry(str(uuid4()), label, {}, ())
    refuse_other_case(person, label)
    return person


def refuse_other_case(person: Entry, label: str) -> None:
    if person.label != label:
        raise Conflict(
            "label_case",
            f"{label!r} differs only by case from {person.label!r}. Use {person.label!r} for the "
            "same person, or a different label for another.",
        )


def with_faces(person: Entry, faces: Iterable[FaceEntry], limits: Limits) -> Entry:
    """The person with those of the faces that they do not have yet."""
    new = [face for face in faces if not same_face(person, face)]
    if new and len(person.faces) + len(new) > limits.max_faces_per_person:
        raise Conflict(
            "person_full",
            f"A person may have {limits.max_faces_per_person} faces, and {person.label!r} would "
            f"have {len(person.faces) + len(new)}. Delete some first.",
        )
    return replace(person, faces=(*person.faces, *new))


def same_face(person: Entry, face: FaceEntry) -> FaceEntry | None:
    """Their face from the same file and place. Engines draw slightly different boxes."""
    for own in person.faces:
        if own.photo == face.photo and _holds_centre(own, face) and _holds_centre(face, own):
            return own
    return None


def _holds_centre(face: FaceEntry, other: FaceEntry) -> bool:
    left, top, right, bottom = face.box
    x, y = (other.box[0] + other.box[2]) / 2, (other.box[1] + other.box[3]) / 2
    return left <= x <= right and top <= y <= bottom
