"""Turns the recogniser's answers, which use ids and rows, into answers with labels and face ids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from app.service.errors import Conflict, NotFound
from app.service.results import (
    Candidate,
    Identification,
    Identified,
    ModelSummary,
)
from app.service.state.snapshot import Snapshot
from model.box import Box
from model.detection.selection import has_dominant_face
from model.errors import UnusablePhoto
from model.face import Face
from model.recognition.person import Person
from model.recognition.recogniser import why_not
from model.recognition.results import Verdict
from model.timing import stage
from storage.records import PersonRecord


class Comparison(NamedTuple):
    """A verdict, and the faces that it is about."""

    verdict: Verdict
    box: Box
    other_box: Box | None = None


def identify(
    snapshot: Snapshot, faces: Sequence[Face], top: int, model: ModelSummary, *, conceal: bool
) -> Identification:
    people, rate = snapshot.directory.people, model.false_match_rate
    with stage("match"):
        threshold = snapshot.recogniser.threshold(rate)
        matches = snapshot.recogniser.identify(faces, top=top, rate=rate)
    identified = [
        Identified(
            box=face.box,
            label=people[match.person].label if match.person else None,
            score=match.score,
            reason=match.reason,
            candidates=[
                Candidate(people[person].label, score)
                for person, score in match.candidates
                if person == match.person or not conceal
            ],
            metadata=people[match.person].metadata if match.person else None,
            quality=face.quality.score,
            live=face.live,
        )
        for face, match in zip(faces, matches, strict=True)
    ]
    return Identification(identified, threshold, model)


def subject_or_all(faces: list[Face]) -> list[Face]:
    """A photo's clearly dominant face, or all its faces if it has none. They are largest first."""
    return faces[:1] if has_dominant_face([face.box for face in faces]) else faces


def portrait_and_rest(faces: list[Face], others: list[Face]) -> tuple[list[Face], list[Face]]:
    """If both photos have several faces, narrow the other to its subject.

    Both lists are largest first. Two groups are refused, since a shared bystander would match.
    """
    if len(faces) == 1 or len(others) == 1:
        return faces, others
    if len(subject := subject_or_all(others)) == 1:
        return faces, subject
    raise UnusablePhoto(
        "multiple_faces",
        f"The picture has {len(faces)} faces, and the other has {len(others)}. Say whom to look "
        "for with face=<index>, 0 being the largest, or send a portrait as one of the two.",
        [face.box for face in faces],
    )


def verify_label(snapshot: Snapshot, face: Face, label: str, rate: float, chances: int) -> Verdict:
    person = faces_of(snapshot, snapshot.directory.person(label))
    return snapshot.recogniser.verify(face, person, rate, chances)


def verify_claim(snapshot: Snapshot, face: Face, label: str, rate: float, chances: int) -> Verdict:
    """Verify against a label in such a way that no match and no such person look the same."""
    try:
        person, enrolled = faces_of(snapshot, snapshot.directory.person(label)), True
    except (NotFound, Conflict):
        # The face is still compared, with itself, so that the answer takes as long.
        views = snapshot.recogniser.views_of(face)
        person, enrolled = Person("", {name: view[None] for name, view in views.items()}), False
    verdict = snapshot.recogniser.verify(face, person, rate, chances)
    if verdict.match and enrolled:
        return verdict
    return replace(verdict, match=False, score=0.0, reason=why_not(face))


def faces_of(snapshot: Snapshot, person: PersonRecord, row: int | None = None) -> Person:
    """A person as the recogniser knows them, with all their faces or only the one in `row`."""
    if not person.faces:
        raise Conflict("no_faces", f"{person.label!r} has no faces yet. Enrol a photo first.")
    known = snapshot.recogniser.people[person.id]
    if row is None:
        return known
    return Person(person.id, {name: rows[row : row + 1] for name, rows in known.views.items()})
