"""Enrolment in two steps: prepare each photo, with no gallery, then store them all as one edit."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from uuid import uuid4

from app.service.errors import Conflict
from app.service.labels import Metadata, caseless, valid_spelling
from app.service.results import Enrolled, FaceCopy, Rejected
from app.service.state.directory import PeopleDirectory
from app.service.state.edits import (
    Edit,
    FaceData,
    differs,
    person_for,
    refuse_other_case,
    same_face,
    with_faces,
    with_metadata,
)
from app.settings import Settings
from model.analysis import Analyser
from model.box import Box
from model.errors import ModelError, UnusablePhoto
from model.options import DetectOptions
from model.recognition.person import stack
from model.views.liveness import ADVICE
from storage.records import Crop, FaceRecord, PersonRecord


@dataclass(frozen=True)
class Photo:
    """One picture to enrol."""

    label: str
    data: bytes
    filename: str = ""

    @property
    def digest(self) -> str:
        """What a stored face remembers of the file that it came from."""
        return hashlib.sha256(self.data).hexdigest()


@dataclass(frozen=True)
class Accepted:
    """All that is kept of a usable photo: some 30 KB, whatever its size."""

    label: str
    filename: str
    face: FaceRecord
    face_data: FaceData


Prepared = Accepted | Rejected


def prepare(analyser: Analyser, photo: Photo, options: DetectOptions) -> Prepared:
    """Find the photo's face. An unusable photo is rejected, while a bad label raises."""
    label = valid_spelling(photo.label)
    try:
        face = analyser.one_face(photo.data, options, to_enrol=True)
    except ModelError as error:
        boxes = error.boxes if isinstance(error, UnusablePhoto) else []
        return Rejected(label, photo.filename, error.code, str(error), boxes)
    if flaw := face.quality.flaw:
        return Rejected(label, photo.filename, face.quality.flaw_code, flaw, [face.box])
    if failure := face.liveness_failure:
        return Rejected(label, photo.filename, failure, ADVICE[failure], [face.box])
    record = FaceRecord(str(uuid4()), photo.digest, astuple(face.box))
    crop = Crop(face.jpeg, face.crop.landmarks, analyser.engine.detector.name, face.crop.whole)
    return Accepted(label, photo.filename, record, FaceData(stack([face.views]), 0, lambda: crop))


def already_enrolled(directory: PeopleDirectory, photo: Photo) -> Enrolled | None:
    """The face that the photo's person has from this very file, whichever face that is."""
    person, digest = person_for(directory, photo.label), photo.digest
    for face in person.faces:
        if face.photo == digest:
            return Enrolled(person.label, face.id, photo.filename, Box(*face.box), duplicate=True)
    return None


def copies_of(face: FaceRecord, people: Iterable[PersonRecord]) -> list[FaceCopy]:
    """Where these people have that very face."""
    return [FaceCopy(each.label, copy.id) for each in people if (copy := same_face(each, face))]


def add_faces(
    directory: PeopleDirectory,
    photos: Sequence[Prepared | Enrolled],
    metadata: Mapping[str, Metadata],
    settings: Settings,
    any_case: bool,
    skip_stored: bool,
) -> Edit[tuple[list[Enrolled], list[Rejected]]]:
    """The edit that stores the accepted photos, with what became of each photo.

    `metadata` goes by label to those who had a usable photo, even one that was already stored.
    With `skip_stored`, a face that another person has is rejected.
    """
    enrolled, rejected = [], []
    new: dict[str, PersonRecord] = {}  # by caseless label
    touched: dict[str, PersonRecord] = {}  # by id
    face_data = {}
    digests = [photo.face.photo for photo in photos if isinstance(photo, Accepted)]
    sharing = directory.people_by_photo(digests) if skip_stored else {}

    def find(label: str) -> PersonRecord:
        person = directory.in_any_case(label) or new.setdefault(
            caseless(label), person_for(directory, label)
        )
        if not any_case:
            refuse_other_case(person, label)
        return touched.get(person.id, person)

    for photo in photos:
        if isinstance(photo, Rejected):
            rejected.append(photo)
            continue
        person = find(photo.label)
        if isinstance(photo, Enrolled):
            if person.faces:  # they may have been deleted since the face was looked up
                touched[person.id] = person
            enrolled.append(photo)
            continue
        stored, holders = same_face(person, photo.face), sharing.get(photo.face.photo, {})
        if not stored and (copies := copies_of(photo.face, holders.values())):
            message = f"This very face is already enrolled as {copies[0].label!r}."
            boxes = [Box(*photo.face.box)]
            rejected.append(
                Rejected(person.label, photo.filename, "face_exists", message, boxes, copies)
            )
            continue
        try:
            touched[person.id] = holders[person.id] = with_faces(person, [photo.face], settings)
        except Conflict as full:
            rejected.append(Rejected(person.label, photo.filename, full.code, str(full), []))
            continue
        if not stored:
            face_data[photo.face.id] = photo.face_data
        face_id, box = (stored or photo.face).id, Box(*photo.face.box)
        enrolled.append(Enrolled(person.label, face_id, photo.filename, box, bool(stored)))
    for label, added in metadata.items():
        if added and (person := find(label)).id in touched:
            touched[person.id] = with_metadata(person, added, settings)
    put = [each for each in touched.values() if differs(each, directory.people.get(each.id))]
    return Edit((enrolled, rejected), put, face_data=face_data)
