"""Who is in a gallery: an immutable index by id, by label and by face."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from app.service.errors import NotFound
from app.service.labels import caseless, normalise
from app.service.results import Page, StoredFace, StoredPerson
from model.box import Box
from storage.records import FaceRecord, PersonRecord


@dataclass(frozen=True)
class PeopleDirectory:
    people: dict[str, PersonRecord] = field(default_factory=dict)
    _named: dict[str, PersonRecord] = field(default_factory=dict)
    _owners: dict[str, str] = field(default_factory=dict)

    def changed(self, put: Collection[PersonRecord], drop: Collection[str]) -> "PeopleDirectory":
        """A copy with these people added or replaced, and those ids dropped."""
        if not put and not drop:
            return self
        # Copying a dict runs no Python for the people who stay, so a large gallery stays quick.
        people, named, owners = self.people.copy(), self._named.copy(), self._owners.copy()
        for person_id in (*drop, *(person.id for person in put)):
            if old := people.pop(person_id, None):
                del named[caseless(old.label)]
                for face in old.faces:
                    del owners[face.id]
        for person in put:
            people[person.id] = named[caseless(person.label)] = person
            owners.update(dict.fromkeys(person.face_ids, person.id))
        return PeopleDirectory(people, named, owners)

    @property
    def owners(self) -> Mapping[str, str]:
        """Each face's person, by their ids."""
        return self._owners

    @property
    def face_count(self) -> int:
        return len(self._owners)

    def in_any_case(self, label: str) -> PersonRecord | None:
        return self._named.get(caseless(label))

    def person(self, label: str) -> PersonRecord:
        person = self.in_any_case(label)
        if person and person.label == normalise(label):
            return person
        hint = f" Did you mean {person.label!r}? Labels match exactly." if person else ""
        raise NotFound("person_not_found", f"Nobody has the label {label!r}.{hint}")

    def face(self, face_id: str) -> tuple[PersonRecord, int]:
        """The person who has a face, and its row among their faces."""
        if face_id not in self._owners:
            raise NotFound("face_not_found", f"There is no face with the id {face_id!r}.")
        person = self.people[self._owners[face_id]]
        return person, person.face_ids.index(face_id)

    def page_of_people(self, offset: int, limit: int | None, containing: str) -> Page[StoredPerson]:
        text = caseless(containing)
        names = [name for name in self._names if text in name] if text else self._names
        page = names[offset:][:limit]
        return Page([show_person(self._named[name]) for name in page], len(names))

    def page_of_faces(self, offset: int, limit: int | None) -> Page[StoredFace]:
        page = self._faces[offset:][:limit]
        owners = (self.people[self._owners[face.id]] for face in page)
        return Page(list(map(show_face, owners, page)), self.face_count)

    # Sorted when first listed, so that a change does not pay for it.

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._named)

    @cached_property
    def _faces(self) -> list[FaceRecord]:
        return [face for name in self._names for face in self._named[name].faces]


def show_face(person: PersonRecord, face: FaceRecord) -> StoredFace:
    return StoredFace(face.id, person.label, Box(*face.box))


def show_person(person: PersonRecord) -> StoredPerson:
    return StoredPerson(person.label, person.metadata, [show_face(person, f) for f in person.faces])
