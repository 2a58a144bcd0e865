"""Who is in a gallery: an immutable index by id, by label and by face."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property

from app.service.errors import Conflict, NotFound
from app.service.labels import caseless, normalise, trimmed
from app.service.results import Page, StoredFace, StoredPerson
from app.service.search import Listing, cursor_after, matching, place_of
from model.box import Box
from storage.label_key import label_key
from storage.records import FaceRecord, PersonRecord


@dataclass(frozen=True)
class PeopleDirectory:
    people: dict[str, PersonRecord] = field(default_factory=dict)
    _named: dict[str, PersonRecord] = field(default_factory=dict)
    _alike: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The labels under each caseless form: one, unless stored with invisible differences."""
    _listings: dict[str, Listing] = field(default_factory=dict)
    _owners: dict[str, str] = field(default_factory=dict)

    def changed(self, put: Collection[PersonRecord], drop: Collection[str]) -> "PeopleDirectory":
        """A copy with these people added or replaced, and those ids dropped."""
        if not put and not drop:
            return self
        # Copying a dict runs no Python for the people who stay, so a large gallery stays quick.
        new = PeopleDirectory(*(getattr(self, index.name).copy() for index in fields(self)))
        for person_id in (*drop, *(person.id for person in put)):
            if person_id in new.people:
                new._remove(new.people[person_id])
        for person in put:
            new._add(person)
        return new

    def _add(self, person: PersonRecord) -> None:
        self.people[person.id] = self._named[person.label] = person
        key = caseless(person.label)
        self._alike[key] = (*self._alike.get(key, ()), person.label)
        self._listings[person.id] = Listing.of(person)
        self._owners.update(dict.fromkeys(person.face_ids, person.id))

    def _remove(self, person: PersonRecord) -> None:
        del self.people[person.id], self._named[person.label], self._listings[person.id]
        key = caseless(person.label)
        if others := tuple(label for label in self._alike.pop(key) if label != person.label):
            self._alike[key] = others
        for face in person.faces:
            del self._owners[face.id]

    @property
    def owners(self) -> Mapping[str, str]:
        """Each face's person, by their ids."""
        return self._owners

    @property
    def face_count(self) -> int:
        return len(self._owners)

    def in_any_case(self, label: str) -> PersonRecord | None:
        """The person whose label looks like this one, in any case. The closest spelling wins."""
        alike = self._alike.get(caseless(label), ())
        for stored in alike:
            if label_key(stored) == label_key(trimmed(label)):
                return self._named[stored]
        if len(alike) > 1 and normalise(label) not in alike:
            raise Conflict(
                "label_exists",
                f"Several people have a label that looks like this: {sorted(alike)!a}. "
                "Send one exactly as it is listed, and rename or merge them.",
            )
        return self._named.get(alike[0] if len(alike) == 1 else normalise(label))

    def person(self, label: str) -> PersonRecord:
        person = self.in_any_case(label)
        if person and normalise(person.label) == normalise(label):
            return person
        hint = f" Did you mean {person.label!r}? Labels match exactly." if person else ""
        raise NotFound("person_not_found", f"Nobody has the label {label!r}.{hint}")

    def face(self, face_id: str) -> tuple[PersonRecord, int]:
        """The person who has a face, and its row among their faces."""
        if face_id not in self._owners:
            raise NotFound("face_not_found", f"There is no face with the id {face_id!r}.")
        person = self.people[self._owners[face_id]]
        return person, person.face_ids.index(face_id)

    def people_by_photo(self, photos: Collection[str]) -> dict[str, dict[str, PersonRecord]]:
        """For each of these photos' hashes, the people who have a face from it, by their ids."""
        found: dict[str, dict[str, PersonRecord]] = {photo: {} for photo in photos}
        for person in self.people.values():
            for face in person.faces:
                if face.photo in found:
                    found[face.photo][person.id] = person
        return found

    def page_of_people(
        self, offset: int, limit: int | None, search: str, cursor: str
    ) -> Page[StoredPerson]:
        found = matching(self._ordered, search)
        if cursor:
            offset += bisect_right(found, place_of(cursor), key=lambda each: each[:2])
        page = found[offset:][:limit]
        more = page and page[-1] is not found[-1]
        people = [show_person(self._named[each.label]) for each in page]
        return Page(people, len(found), cursor_after(page[-1].label) if more else None)

    def page_of_faces(self, offset: int, limit: int | None) -> Page[StoredFace]:
        page = self._faces[offset:][:limit]
        owners = (self.people[self._owners[face.id]] for face in page)
        return Page(list(map(show_face, owners, page)), self.face_count)

    # Sorted when first listed, so that a change does not pay for it.

    @cached_property
    def _ordered(self) -> list[Listing]:
        return sorted(self._listings.values())

    @cached_property
    def _faces(self) -> list[FaceRecord]:
        return [face for each in self._ordered for face in self._named[each.label].faces]


def show_face(person: PersonRecord, face: FaceRecord) -> StoredFace:
    return StoredFace(face.id, person.label, Box(*face.box))


def show_person(person: PersonRecord) -> StoredPerson:
    return StoredPerson(person.label, person.metadata, [show_face(person, f) for f in person.faces])
