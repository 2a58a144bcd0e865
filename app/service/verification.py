"""Verifies a photo against another photo, a person or a stored face. The best pair answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from app.service.errors import Conflict, NotFound
from app.service.results import ModelSummary, Verification
from app.service.state.snapshot import Snapshot
from model.box import Box
from model.detection.selection import has_dominant_face
from model.errors import UnusablePhoto
from model.face import Face
from model.recognition.person import Person, stack
from model.recognition.recogniser import why_not
from model.recognition.results import Verdict
from model.timing import stage


def against_photo(
    snapshot: Snapshot, model: ModelSummary, faces: Sequence[Face], others: Sequence[Face]
) -> Verification:
    rate, chances = model.false_match_rate, len(faces) * len(others)
    comparisons = (
        (snapshot.recogniser.compare(face, other, rate, chances), face.box, other.box)
        for face, other in product(faces, others)
    )
    return _best(comparisons, model)


def against_person(
    snapshot: Snapshot, model: ModelSummary, faces: Sequence[Face], label: str, *, conceal: bool
) -> Verification:
    verify, rate = _verify_concealed if conceal else _verify_label, model.false_match_rate
    comparisons = ((verify(snapshot, f, label, rate, len(faces)), f.box, None) for f in faces)
    return _best(comparisons, model)


def against_face(
    snapshot: Snapshot, model: ModelSummary, faces: Sequence[Face], face_id: str
) -> Verification:
    recogniser, rate = snapshot.recogniser, model.false_match_rate
    person, row = snapshot.directory.face(face_id)
    views = recogniser.people[person.id].face(row)
    stored = Person(person.id, {name: views[name][None] for name in recogniser.weights})
    comparisons = ((recogniser.verify(f, stored, rate, len(faces)), f.box, None) for f in faces)
    return _best(comparisons, model)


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


def _best(
    comparisons: Iterable[tuple[Verdict, Box, Box | None]], model: ModelSummary
) -> Verification:
    """Answer with the highest-scoring verdict, and the boxes of the faces that it is about."""
    with stage("match"):
        verdict, box, other_box = max(comparisons, key=lambda each: each[0].score)
    return Verification(**vars(verdict), box=box, other_box=other_box, model=model)


def _verify_label(snapshot: Snapshot, face: Face, label: str, rate: float, chances: int) -> Verdict:
    return snapshot.recogniser.verify(face, _person_with_faces(snapshot, label), rate, chances)


def _verify_concealed(
    snapshot: Snapshot, face: Face, label: str, rate: float, chances: int
) -> Verdict:
    """Verify against a label in such a way that no match and no such person look the same."""
    try:
        person, enrolled = _person_with_faces(snapshot, label), True
    except (NotFound, Conflict):
        # The face is still compared, with itself, so that the answer takes as long.
        person, enrolled = Person("", stack([snapshot.recogniser.views_of(face)])), False
    verdict = snapshot.recogniser.verify(face, person, rate, chances)
    if verdict.match and enrolled:
        return verdict
    return replace(verdict, match=False, score=0.0, reason=why_not(face))


def _person_with_faces(snapshot: Snapshot, label: str) -> Person:
    person = snapshot.directory.person(label)
    if not person.faces:
        raise Conflict("no_faces", f"{person.label!r} has no faces yet. Enrol a photo first.")
    return snapshot.recogniser.people[person.id]
