"""Enrolment in two steps: prepare each photo, with no gallery, then store them all as one edit."""

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from uuid import uuid4

from app.service.errors import Conflict
from app.service.labels import caseless, valid_label
from app.service.results import Enrolled, Rejected
from app.service.state.directory import PeopleDirectory
from app.service.state.edits import (
    Edit,
    FaceData,
    person_for,
    refuse_other_case,
    same_face,
    with_faces,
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
    label = valid_label(photo.label)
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
    settings: Settings,
    any_case: bool,
) -> Edit[tuple[list[Enrolled], list[Rejected]]]:
    """The edit that stores the accepted photos, with what became of each photo."""
    enrolled, rejected = [], []
    changed: dict[str, PersonRecord] = {}
    face_data = {}
    for photo in photos:
        if isinstance(photo, Rejected):
            rejected.append(photo)
            continue
        person = (
            changed.get(caseless(photo.label))
            or directory.in_any_case(photo.label)
            or person_for(directory, photo.label)
        )
        if not any_case:
            refuse_other_case(person, photo.label)
        stored = same_face(person, photo.face)
        try:
            if not stored:
                changed[caseless(photo.label)] = with_faces(person, [photo.face], settings)
                face_data[photo.face.id] = photo.face_data
        except Conflict as full:
            rejected.append(Rejected(person.label, photo.filename, full.code, str(full), []))
        else:
            face_id, box = (stored or photo.face).id, Box(*photo.face.box)
            enrolled.append(Enrolled(person.label, face_id, photo.filename, box, bool(stored)))
    return Edit((enrolled, rejected), put=list(changed.values()), face_data=face_data)
