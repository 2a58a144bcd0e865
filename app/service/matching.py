"""The recogniser's answers, with its ids and rows turned into labels and face ids."""

from collections.abc import Sequence
from dataclasses import replace

from app.errors import Conflict, NotFound
from app.service.finder import locate
from app.service.results import (
    Candidate,
    EnrolledTwice,
    Findings,
    Identification,
    Identified,
    Mislabelled,
    ModelSummary,
    Verified,
)
from app.service.snapshot import Snapshot
from app.service.timing import stage
from model.audit import audit
from model.face import Face
from model.person import Person
from model.recogniser import why_not
from storage.records import Entry


def identify(
    snapshot: Snapshot, faces: Sequence[Face], top: int, model: ModelSummary
) -> Identification:
    people, rate = snapshot.roster.people, model.false_match_rate
    with stage("match"):
        threshold = snapshot.recogniser.threshold(rate)
        matches = snapshot.recogniser.identify(faces, top=top, rate=rate)
    identified = [
        Identified(
            *locate(face),
            label=people[match.person].label if match.person else None,
            score=match.score,
            reason=match.reason,
            candidates=[Candidate(people[c.person].label, c.score) for c in match.candidates],
            metadata=people[match.person].metadata if match.person else None,
        )
        for face, match in zip(faces, matches, strict=True)
    ]
    return Identification(identified, threshold, model)


def verify(
    snapshot: Snapshot, faces: Sequence[Face], against: Face | Person, model: ModelSummary
) -> list[Verified]:
    with stage("match"):
        verdicts = [snapshot.recogniser.verify(f, against, model.false_match_rate) for f in faces]
    return [
        Verified(*locate(face), verdict.match, verdict.score, verdict.threshold, verdict.reason)
        for face, verdict in zip(faces, verdicts, strict=True)
    ]


def verify_claim(
    snapshot: Snapshot, faces: Sequence[Face], label: str, model: ModelSummary
) -> list[Verified]:
    """Verify against a label in such a way that no match and no such person look the same."""
    try:
        person, enrolled = all_faces(snapshot, snapshot.roster.person(label)), True
    except (NotFound, Conflict):
        # The faces are still compared, with one of their own, so that the answer takes as long.
        views = {v.view.name: faces[0].views[v.view.name][None] for v in snapshot.recogniser.voices}
        person, enrolled = Person("", views), False
    return [
        verdict
        if verdict.match and enrolled
        else replace(verdict, match=False, score=0.0, reason=why_not(face))
        for face, verdict in zip(faces, verify(snapshot, faces, person, model), strict=True)
    ]


def all_faces(snapshot: Snapshot, person: Entry) -> Person:
    if not person.faces:
        raise Conflict("no_faces", f"{person.label!r} has no faces yet. Enrol a photo first.")
    return snapshot.recogniser.people[person.id]


def one_face(snapshot: Snapshot, person: Entry, row: int) -> Person:
    views = all_faces(snapshot, person).views
    return Person(person.id, {name: rows[row : row + 1] for name, rows in views.items()})


def findings(snapshot: Snapshot, model: ModelSummary) -> Findings:
    people, found = snapshot.roster.people, audit(snapshot.recogniser)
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
    return Findings(mislabelled, duplicates, model)
