"""Turns the recogniser's answers, which use ids and rows, into answers with labels and face ids."""

from collections.abc import Sequence
from dataclasses import replace

from app.service.errors import Conflict, NotFound
from app.service.results import (
    Audit,
    Candidate,
    EnrolledTwice,
    Identification,
    Identified,
    Mislabelled,
    ModelSummary,
)
from app.service.state.snapshot import Snapshot
from model.face import Face
from model.recognition.audit import audit
from model.recognition.person import Person
from model.recognition.recogniser import why_not
from model.recognition.results import Verdict
from model.timing import stage
from storage.records import PersonRecord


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


def verify_claim(snapshot: Snapshot, face: Face, label: str, rate: float) -> Verdict:
    """Verify against a label in such a way that no match and no such person look the same."""
    try:
        person, enrolled = faces_of(snapshot, snapshot.directory.person(label)), True
    except (NotFound, Conflict):
        # The face is still compared, with itself, so that the answer takes as long.
        views = snapshot.recogniser.views_of(face)
        person, enrolled = Person("", {name: view[None] for name, view in views.items()}), False
    verdict = snapshot.recogniser.verify(face, person, rate)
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


def audit_gallery(snapshot: Snapshot, model: ModelSummary) -> Audit:
    people, found = snapshot.directory.people, audit(snapshot.recogniser)
    mislabelled = [
        Mislabelled(
            face_id=people[item.person].faces[item.face].id,
            label=people[item.person].label,
            score=item.score,
            resembles=people[item.resembles].label if item.resembles else None,
            resembles_score=item.resembles_score,
        )
        for item in found.mislabelled
    ]
    duplicates = [
        EnrolledTwice(people[item.person].label, people[item.other].label, item.score)
        for item in found.duplicates
    ]
    return Audit(mislabelled, duplicates, model)
