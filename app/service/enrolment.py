"""Enrolment in two steps: prepare each photo, with no gallery, then store them all as one edit."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from uuid import uuid4

from app.service.errors import Conflict
from app.service.labels import Metadata, caseless, valid_spelling
from app.service.results import Enrolled, Rejected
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
    record = FaceRecord(str(uuid4()), hashlib.sha256(photo.data).hexdigest(), astuple(face.box))
    crop = Crop(face.jpeg, face.crop.landmarks, analyser.engine.detector.name, face.crop.whole)
    return Accepted(label, photo.filename, record, FaceData(stack([face.views]), 0, lambda: crop))


def add_faces(
    directory: PeopleDirectory,
    photos: Sequence[Prepared],
    metadata: Mapping[str, Metadata],
    settings: Settings,
    any_case: bool,
) -> Edit[tuple[list[Enrolled], list[Rejected]]]:
    """The edit that stores the accepted photos, with what became of each photo.

    `metadata` goes by label to those who had a usable photo, even one that was already stored.
    """
    enrolled, rejected = [], []
    new: dict[str, PersonRecord] = {}  # by caseless label
    touched: dict[str, PersonRecord] = {}  # by id
    face_data = {}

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
        stored = same_face(person, photo.face)
        try:
            touched[person.id] = with_faces(person, [photo.face], settings)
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
