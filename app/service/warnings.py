"""Points out likely mistakes among the faces that were just enrolled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from app.service.enrolment import copies_of
from app.service.results import Enrolled
from app.service.state.snapshot import Snapshot
from model.recognition.health import hard_to_recognise
from model.recognition.person import Person, stack
from model.recognition.scoring import Scorer, Views

# The earlier model has seen few of a person's photos, so it doubts a face only if this share of
# strangers would score as high.
STRANGER_LIKE_RATE = 0.1


def with_warnings(
    enrolled: Sequence[Enrolled], before: Snapshot, after: Snapshot
) -> list[Enrolled]:
    """Check the faces against the people who were there before, and against each other."""
    by_person, photos = defaultdict(list), set()
    for index, face in enumerate(enrolled):
        if face.face_id in after.directory.owners:  # an edit of the same change may delete it
            person, row = after.directory.face(face.face_id)
            by_person[person.id].append((index, row))
            photos.add(person.faces[row].photo)
    sharing = after.directory.people_by_photo(photos)
    checked = list(enrolled)
    for id, faces in by_person.items():
        checker = _PersonChecker(after.recogniser.people[id], before, after)
        for index, row in faces:
            stored = after.directory.people[id].faces[row]
            others = [each for each in sharing[stored.photo].values() if each.id != id]
            copies = copies_of(stored, others)
            checked[index] = replace(checker.check(enrolled[index], row), stored_as=copies)
    return checked


class _PersonChecker:
    def __init__(self, person: Person, before: Snapshot, after: Snapshot) -> None:
        self._person, self._snapshots = person, (before, after)
        self._before, self._after = before.recogniser, after.recogniser
        self._records = after.directory.people
        self._own = self._after.rule.left_out_scores([person]).get(person.id)
        earlier = self._before.people.get(person.id)
        self._earlier_photos = Scorer(self._before.rule, [earlier]) if earlier else None
        self._hard = bool(hard_to_recognise(self._after, [person]))

    def check(self, face: Enrolled, row: int) -> Enrolled:
        """Give a face the most urgent warning that applies to it, if any."""
        own = None if self._own is None else float(self._own[row])
        if found := self._resembled(row, own or 0):
            other, faces = found
            label = self._records[other].label
            warning = f"This face looks like {label!r}. Check that the label is right."
            return replace(
                face,
                resembles=label,
                resembles_faces=faces,
                warning=warning,
                warning_code="resembles",
            )
        if self._hard:
            warning = (
                "The engine finds this face hard to tell from a stranger's, so this person will "
                "often be missed. More photos from the same camera help."
            )
            return replace(face, warning=warning, warning_code="often_missed")
        if own is not None and self._unlike_the_others(row, own):
            warning = f"This face is unlike the other photos of {face.label!r}. Check who it is."
            return replace(face, warning=warning, warning_code="unlike_person")
        return face

    def _unlike_the_others(self, row: int, own: float) -> bool:
        """Whether a face fails to match the rest of its person's photos.

        The new model has been trained to join them, so the earlier one is asked too.
        """
        if own < self._after.rule.pair_threshold(self._after.engine.default_rate):
            return True
        if self._earlier_photos is None:
            return False
        score = self._earlier_photos.scores([self._person.face(row)])[0, 0]
        return bool(score < self._before.rule.pair_threshold(STRANGER_LIKE_RATE))

    def _resembled(self, row: int, own: float) -> tuple[str, list[str]] | None:
        """The id of another person whom a face matches, and those of their faces like it.

        The earlier model is asked first, because the new one has been trained to tell the two
        apart. Under the new one the other must beat the face's own person, since otherwise the
        mistake is among the other's new photos, and those get the warning.
        """
        views = self._person.face(row)
        for snapshot, least in zip(self._snapshots, (0.0, own), strict=True):
            model = snapshot.recogniser
            for other, score in model.rank(views, 1, without=self._person.id):
                if score >= max(model.threshold(), least) and other in self._records:
                    return other, _faces_like(views, other, snapshot)
        return None


def _faces_like(views: Views, person_id: str, snapshot: Snapshot) -> list[str]:
    """The ids of a person's faces that each match these views, or else that of the nearest."""
    model = snapshot.recogniser
    person, ids = model.people[person_id], snapshot.directory.people[person_id].face_ids
    scorer = Scorer(model.rule, [Person("", stack([views]))])
    scores = scorer.scores([person.face(row) for row in range(len(person))])[:, 0]
    least = min(model.rule.pair_threshold(model.engine.default_rate), scores.max())
    return [id for id, score in zip(ids, scores, strict=True) if score >= least]
