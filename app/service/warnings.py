"""Points out likely mistakes among the faces that were just enrolled."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from app.service.results import Enrolled
from app.service.state.snapshot import Snapshot
from model.recognition.health import hard_to_recognise
from model.recognition.person import Person


def with_warnings(
    enrolled: Sequence[Enrolled], snapshot: Snapshot, earlier: Container[str]
) -> list[Enrolled]:
    """Check the faces against the gallery that now holds them, and so against each other too.

    `earlier` has the ids of the people who were there before.
    """
    directory, by_person = snapshot.directory, defaultdict(list)
    for index, face in enumerate(enrolled):
        if face.face_id in directory.owners:  # an edit of the same change may have deleted it
            person, row = directory.face(face.face_id)
            by_person[person.id].append((index, row))
    checked = list(enrolled)
    for id, faces in by_person.items():
        checker = _PersonChecker(snapshot, snapshot.recogniser.people[id], earlier)
        for index, row in faces:
            checked[index] = checker.check(enrolled[index], row)
    return checked


class _PersonChecker:
    def __init__(self, snapshot: Snapshot, person: Person, earlier: Container[str]) -> None:
        self._snapshot, self._person, self._earlier = snapshot, person, earlier
        recogniser = snapshot.recogniser
        self._own = recogniser.rule.left_out_scores(person) if len(person) > 1 else None
        self._hard = bool(hard_to_recognise(recogniser, [person]))

    def check(self, face: Enrolled, row: int) -> Enrolled:
        """Give a face the most urgent warning that applies to it, if any."""
        recogniser = self._snapshot.recogniser
        own = None if self._own is None else self._own[row]
        for other, score in recogniser.rank(self._person.face(row), 1, without=self._person.id):
            # A newcomer with one of this person's photos is at fault, and gets the warning instead.
            explained = other not in self._earlier and own is not None and own > score
            if score >= recogniser.threshold() and not explained:
                label = self._snapshot.directory.people[other].label
                warning = f"This face looks like {label!r}. Check that the label is right."
                return replace(face, resembles=label, warning=warning, warning_code="resembles")
        unlike = recogniser.rule.pair_threshold(recogniser.engine.default_rate)
        if own is not None and own < unlike and not self._hard:
            warning = f"This face is unlike the other photos of {face.label!r}. Check who it is."
            return replace(face, warning=warning, warning_code="unlike_person")
        if self._hard:
            warning = (
                "The engine finds this face hard to tell from a stranger's, so this person will "
                "often be missed. More photos from the same camera help."
            )
            return replace(face, warning=warning, warning_code="often_missed")
        return face
