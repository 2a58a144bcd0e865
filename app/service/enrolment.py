"""Enrolment in two steps: prepare each photo, with no gallery, then store them all as one edit."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

from app.errors import Conflict, UnusablePhoto
from app.labels import caseless, valid_label
from app.service.edits import Edit, Material, person_for, refuse_other_case, same_face, with_faces
from app.service.finder import Finder
from app.service.options import Limits, Photo, Search
from app.service.results import Enrolled, Rejected
from app.service.roster import Roster
from app.service.snapshot import stack
from app.service.timing import stage
from model.errors import ModelError
from model.face import Box, Face
from model.recogniser import Recogniser
from storage.records import Crop, Entry, FaceEntry


@dataclass(frozen=True)
class Accepted:
    """All that is kept of a usable photo: some 30 KB, whatever its size."""

    label: str
    filename: str
    face: FaceEntry
    material: Material


Prepared = Accepted | Rejected


def prepare(finder: Finder, photo: Photo, search: Search) -> Prepared:
    """Find the photo's face. An unusable photo is rejected, while a bad label raises."""
    label = valid_label(photo.label)
    try:
        face = finder.one_face(photo.data, search, keep=True)
        with stage("match"):
            return _accept(face, label, photo)
    except (UnusablePhoto, ModelError) as error:
        boxes = error.boxes if isinstance(error, UnusablePhoto) else []
        return Rejected(label, photo.filename, error.code, str(error), boxes)


def best_matches(recogniser: Recogniser, photos: Sequence[Prepared]) -> dict[str, str]:
    """The id of the enrolled person whom each face would be identified as, by the face's id."""
    matches, threshold = {}, recogniser.threshold()
    with stage("match"):
        for photo in photos:
            if isinstance(photo, Accepted):
                views = {name: rows[0] for name, rows in photo.material.views.items()}
                for person, score in recogniser.rank(views, top=1):
                    if score >= threshold:
                        matches[photo.face.id] = person
    return matches


def add_faces(
    roster: Roster,
    photos: Sequence[Prepared],
    matches: dict[str, str],
    limits: Limits,
    any_case: bool,
) -> Edit[tuple[list[Enrolled], list[Rejected]]]:
    """The edit that stores the accepted photos, with what became of each photo."""
    enrolled, rejected = [], []
    changed: dict[str, Entry] = {}
    material = {}
    for photo in photos:
        if isinstance(photo, Rejected):
            rejected.append(photo)
            continue
        person = (
            changed.get(caseless(photo.label))
            or roster.in_any_case(photo.label)
            or person_for(roster, photo.label)
        )
        if not any_case:
            refuse_other_case(person, photo.label)
        stored = same_face(person, photo.face)
        try:
            if not stored:
                changed[caseless(photo.label)] = with_faces(person, [photo.face], limits)
                material[photo.face.id] = photo.material
        except Conflict as full:
            rejected.append(Rejected(person.label, photo.filename, full.code, str(full), []))
        else:
            # By the newest roster, so that someone erased meanwhile is not named.
            other = roster.people.get(matches.get(photo.face.id, ""))
            enrolled.append(_enrolled(photo, person, stored, other))
    return Edit((enrolled, rejected), put=list(changed.values()), material=material)


def _accept(face: Face, label: str, photo: Photo) -> Accepted:
    if face.flaw:
        raise UnusablePhoto("low_quality", face.flaw, [face.box])
    left, top, right, bottom = map(int, face.box)
    digest = hashlib.sha256(photo.data).hexdigest()
    entry = FaceEntry(str(uuid4()), digest, (left, top, right, bottom))
    crop = Crop(face.crop.image, face.crop.landmarks, face.crop.finder, face.crop.whole)
    return Accepted(label, photo.filename, entry, Material(stack([face.views]), 0, lambda: crop))


def _enrolled(
    photo: Accepted, person: Entry, stored: FaceEntry | None, other: Entry | None
) -> Enrolled:
    resembles = other.label if other and other.id != person.id else None
    warning = resembles and f"This face looks like {resembles!r}. Check that the label is right."
    face_id, box = (stored or photo.face).id, Box(*photo.face.box)
    return Enrolled(person.label, face_id, photo.filename, box, bool(stored), resembles, warning)
