"""Enrolment: the slow work on each photo first, outside any lock, then one edit for them all."""

import hashlib
from dataclasses import dataclass
from uuid import uuid4

from app.errors import Conflict, UnusablePhoto
from app.labels import caseless, valid_label
from app.service.edits import Edit, Material, person_for, refuse_other_case, same_face, with_faces
from app.service.finder import Finder
from app.service.options import Limits, Photo, Search
from app.service.results import Enrolled, Rejected
from app.service.roster import Roster
from app.service.snapshot import Snapshot, stack
from app.service.timing import stage
from model.errors import ModelError
from model.face import Box, Face
from storage.records import Crop, Entry, FaceEntry


@dataclass(frozen=True)
class Accepted:
    """All that is kept of a usable photo: some 30 KB, whatever its size."""

    label: str
    filename: str
    face: FaceEntry
    material: Material
    matches: str | None
    """The id of the enrolled person whom it would be identified as."""


class Batch:
    def __init__(self, snapshot: Snapshot, finder: Finder, limits: Limits, any_case: bool) -> None:
        self._snapshot, self._finder, self._limits = snapshot, finder, limits
        self._any_case = any_case
        self._photos: list[Accepted | Rejected] = []

    def add(self, photo: Photo, search: Search) -> None:
        label = valid_label(photo.label)
        self._person(self._snapshot.roster, label)  # refuse a clash before the slow work
        try:
            face = self._finder.one_face(photo.data, search, keep=True)
            with stage("match"):
                self._photos.append(self._accept(face, label, photo))
        except (UnusablePhoto, ModelError) as error:
            boxes = error.boxes if isinstance(error, UnusablePhoto) else []
            self._photos.append(Rejected(label, photo.filename, error.code, str(error), boxes))

    def edit(self, roster: Roster) -> Edit[tuple[list[Enrolled], list[Rejected]]]:
        enrolled, rejected = [], []
        changed: dict[str, Entry] = {}
        material = {}
        for photo in self._photos:
            if isinstance(photo, Rejected):
                rejected.append(photo)
                continue
            person = changed.get(caseless(photo.label)) or self._person(roster, photo.label)
            if not self._any_case:
                refuse_other_case(person, photo.label)
            stored = same_face(person, photo.face)
            try:
                if not stored:
                    changed[caseless(photo.label)] = with_faces(person, [photo.face], self._limits)
                    material[photo.face.id] = photo.material
            except Conflict as full:
                rejected.append(Rejected(person.label, photo.filename, full.code, str(full), []))
            else:
                enrolled.append(_enrolled(photo, person, stored, roster))
        return Edit((enrolled, rejected), put=list(changed.values()), material=material)

    def _person(self, roster: Roster, label: str) -> Entry:
        return (self._any_case and roster.in_any_case(label)) or person_for(roster, label)

    def _accept(self, face: Face, label: str, photo: Photo) -> Accepted:
        if face.flaw:
            raise UnusablePhoto("low_quality", face.flaw, [face.box])
        left, top, right, bottom = map(int, face.box)
        digest = hashlib.sha256(photo.data).hexdigest()
        entry = FaceEntry(str(uuid4()), digest, (left, top, right, bottom))
        crop = Crop(face.crop.image, face.crop.landmarks, face.crop.finder, face.crop.whole)
        material = Material(stack([face.views]), 0, lambda: crop)
        return Accepted(label, photo.filename, entry, material, self._matches(face))

    def _matches(self, face: Face) -> str | None:
        recogniser = self._snapshot.recogniser
        [match] = recogniser.identify([face], top=1)
        return match.candidates[0].person if match.reason in (None, "ambiguous") else None


def _enrolled(photo: Accepted, person: Entry, stored: FaceEntry | None, roster: Roster) -> Enrolled:
    # By the newest roster, so that someone erased meanwhile is not named.
    other = roster.people.get(photo.matches) if photo.matches else None
    resembles = other.label if other and other.id != person.id else None
    warning = resembles and f"This face looks like {resembles!r}. Check that the label is right."
    face_id, box = (stored or photo.face).id, Box(*photo.face.box)
    return Enrolled(person.label, face_id, photo.filename, box, bool(stored), resembles, warning)
