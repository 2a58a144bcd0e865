"""Puts the audit's findings, which use ids and rows, in terms of labels and face ids."""

from app.service.results import Audit, DifferentPeople, EnrolledTwice, Mislabelled, ModelSummary
from app.service.state.confirmations import confirmed_in
from app.service.state.directory import show_face, show_person
from app.service.state.snapshot import Snapshot
from model.recognition.audit import audit


def audit_gallery(snapshot: Snapshot, model: ModelSummary) -> Audit:
    people, confirmed = snapshot.directory.people, confirmed_in(snapshot.directory)
    found = audit(snapshot.recogniser).without(confirmed)
    named: dict[str, str] = {}

    def label(person: str) -> str:
        """Give a person's label, and note that the answer names them."""
        named[people[person].label] = person
        return people[person].label

    mislabelled = [
        Mislabelled(
            face_id=people[item.person].faces[item.face].id,
            label=label(item.person),
            score=item.score,
            resembles=label(item.resembles) if item.resembles else None,
            resembles_score=item.resembles_score,
        )
        for item in found.mislabelled
    ]
    duplicates = [
        EnrolledTwice(label(item.person), label(item.other), item.score)
        for item in found.duplicates
    ]
    faces = sorted((label(person), row, person) for person, row in confirmed.faces)
    pairs = sorted(sorted(map(label, pair)) for pair in confirmed.different)
    return Audit(
        mislabelled=mislabelled,
        duplicates=duplicates,
        confirmed=[show_face(people[id], people[id].faces[row]) for _, row, id in faces],
        different=[DifferentPeople(*pair) for pair in pairs],
        people=[show_person(people[named[each]]) for each in sorted(named)],
        model=model,
    )
