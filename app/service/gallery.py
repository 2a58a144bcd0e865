"""Everything that can be asked of one gallery."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, Any, TypeVar

from app.labels import valid_label, valid_metadata
from app.service import backup, edits, enrolment, matching, restore
from app.service.enrolment import Prepared
from app.service.finder import locate
from app.service.keeper import Keeper
from app.service.options import Limits
from app.service.results import (
    Enrolment,
    Findings,
    Identification,
    Located,
    ModelReport,
    ModelSummary,
    Page,
    StoredFace,
    StoredPerson,
    Verification,
)
from app.service.roster import Roster, show_person
from app.service.snapshot import Snapshot
from model.face import Face

T = TypeVar("T")


class Gallery:
    """Each call sees every change acknowledged before it, on any replica.

    A call that changes something returns once the change is durable and the model is retrained.
    Labels match exactly unless a call says otherwise. `rate` is a false-match rate.
    """

    def __init__(
        self, keeper: Keeper, limits: Limits, rate: float, authorise: Callable[[], None]
    ) -> None:
        self.name, self.id = keeper.store.name, keeper.store.id
        self._keeper, self._limits, self._rate = keeper, limits, rate
        self._authorise = authorise

    def check_access(self) -> None:
        """Raise if the gallery has been deleted, or the caller may no longer use it."""
        self._authorise()
        self._keeper.store.head()

    # Recognition

    def check_label(self, label: str) -> None:
        """Raise if photos could not be enrolled under this label, before any work on them."""
        edits.person_for(self._current().roster, valid_label(label))

    def enrol(self, photos: Sequence[Prepared], *, any_case: bool = False) -> Enrolment:
        """Store prepared photos as one change.

        With `any_case`, `ada` adds to an existing `Ada` instead of raising.
        """
        matches = enrolment.best_matches(self._current().recogniser, photos)
        (enrolled, rejected), snapshot = self._write(
            lambda roster: enrolment.add_faces(roster, photos, matches, self._limits, any_case)
        )
        return Enrolment(enrolled, rejected, self._summary(snapshot))

    def identify(
        self, faces: Sequence[Face], *, top: int = 3, rate: float | None = None
    ) -> Identification:
        """Say who each of one photo's faces is."""
        snapshot = self._current()
        return matching.identify(snapshot, faces, top, self._summary(snapshot, rate))

    def verify_images(
        self, faces: Sequence[Face], reference: Face, *, rate: float | None = None
    ) -> Verification:
        """Compare faces with the face of another photo."""
        snapshot = self._current()
        model = self._summary(snapshot, rate)
        verdicts = matching.verify(snapshot, faces, reference, model)
        return Verification(verdicts, Located(*locate(reference)), None, model)

    def verify_person(
        self, faces: Sequence[Face], label: str, *, rate: float | None = None
    ) -> Verification:
        """Compare faces with an enrolled person."""
        snapshot = self._current()
        person, model = snapshot.roster.person(label), self._summary(snapshot, rate)
        verdicts = matching.verify(snapshot, faces, matching.all_faces(snapshot, person), model)
        return Verification(verdicts, None, person.label, model)

    def verify_claim(
        self, faces: Sequence[Face], label: str, *, rate: float | None = None
    ) -> Verification:
        """Like `verify_person`, for a caller who must not learn whether the label is enrolled."""
        snapshot = self._current()
        model = self._summary(snapshot, rate)
        return Verification(matching.verify_claim(snapshot, faces, label, model), None, None, model)

    def verify_face(
        self, faces: Sequence[Face], face_id: str, *, rate: float | None = None
    ) -> Verification:
        """Compare faces with one stored face."""
        snapshot = self._current()
        (person, row), model = snapshot.roster.face(face_id), self._summary(snapshot, rate)
        verdicts = matching.verify(snapshot, faces, matching.one_face(snapshot, person, row), model)
        return Verification(verdicts, None, person.label, model)

    # People

    def people(
        self, offset: int = 0, limit: int | None = None, *, containing: str = ""
    ) -> Page[StoredPerson]:
        """In order of label. `containing` keeps the labels that hold a text, in any case."""
        return self._current().roster.page_of_people(offset, limit, containing)

    def person(self, label: str) -> StoredPerson:
        return show_person(self._current().roster.person(label))

    def find_label(self, label: str) -> str | None:
        """The enrolled label that equals this one in any case."""
        person = self._current().roster.in_any_case(label)
        return person.label if person else None

    def create_person(self, label: str) -> StoredPerson:
        """A person with no faces yet."""
        return self._write(partial(edits.create_person, label=valid_label(label)))[0]

    def update_person(
        self,
        label: str,
        *,
        new_label: str | None = None,
        metadata: dict[str, Any] | None = None,
        merge: bool = False,
    ) -> StoredPerson:
        """Rename, replace the metadata, or both. Only `merge` allows a label that is taken."""
        if metadata is not None:
            metadata = valid_metadata(metadata, self._limits.max_metadata_bytes)
        update = edits.Update(label if new_label is None else new_label, metadata, merge)
        edit = partial(edits.update_person, label=label, update=update, limits=self._limits)
        return self._write(edit)[0]

    def delete_person(self, label: str) -> StoredPerson:
        """Erase a person, and return what they were."""
        return self._write(partial(edits.delete_person, label=label))[0]

    def delete_everyone(self) -> int:
        """Erase all the people, and count them."""
        return self._write(edits.delete_everyone)[0]

    # Faces

    def faces(self, offset: int = 0, limit: int | None = None) -> Page[StoredFace]:
        """Everyone's faces, in order of label and then of enrolment."""
        return self._current().roster.page_of_faces(offset, limit)

    def face_image(self, face_id: str) -> bytes:
        """The stored crop, a JPEG."""
        self._authorise()
        return self._keeper.crop(face_id).image

    def move_face(self, face_id: str, label: str) -> StoredFace:
        """Give a face to another person, who is created if need be."""
        edit = partial(edits.move_face, face_id=face_id, label=label, limits=self._limits)
        return self._write(edit)[0]

    def delete_face(self, face_id: str, *, keep_person: bool = False) -> StoredFace:
        """Erase a face. Its person goes too if left with neither faces nor metadata."""
        edit = partial(edits.delete_face, face_id=face_id, keep_person=keep_person)
        return self._write(edit)[0]

    def delete_faces(
        self, face_ids: Sequence[str], *, keep_people: bool = False
    ) -> list[StoredFace]:
        """Erase several faces as one change, passing over the ids that are not there."""
        edit = partial(edits.delete_faces, face_ids=face_ids, keep_people=keep_people)
        return self._write(edit)[0]

    # The model

    def summary(self) -> ModelSummary:
        return self._summary(self._current())

    def report(self) -> ModelReport:
        """What the model has learned."""
        snapshot = self._current()
        return ModelReport(self._summary(snapshot), snapshot.recogniser.report(self._rate))

    def audit(self) -> Findings:
        """Faces that are probably mislabelled, and people who are probably enrolled twice."""
        snapshot = self._current()
        found = matching.findings(snapshot, self._summary(snapshot))
        self.check_access()  # again, since a large gallery takes a while
        return found

    # Backups

    def backup(self) -> Iterator[bytes]:
        """The gallery as a zip archive, in pieces. Nothing is locked between two pieces."""
        self._current()  # fail now, not after the first piece has gone out
        return backup.stream(self._keeper, self.check_access)

    def restore(self, archive: IO[bytes], *, replace: bool = False) -> ModelSummary:
        """Check a backup whole, then load it as one change. `archive` must be seekable."""
        roster, engine = self._current().roster, self._keeper.engine
        edit = restore.prepare(archive, roster, engine, replace, self._limits)
        return self._summary(self._write(edit)[1])

    def _current(self) -> Snapshot:
        snapshot = self._keeper.current()
        self._authorise()  # afterwards, since catching up with the store may take a while
        return snapshot

    def _write(self, edit: Callable[[Roster], edits.Edit[T]]) -> tuple[T, Snapshot]:
        def authorised(roster: Roster) -> edits.Edit[T]:
            self._authorise()  # when its turn comes, however long it has waited
            return edit(roster)

        return self._keeper.write(authorised)

    def _summary(self, snapshot: Snapshot, rate: float | None = None) -> ModelSummary:
        return ModelSummary(
            engine=self._keeper.engine.name,
            version=snapshot.head.sequence,
            false_match_rate=self._rate if rate is None else rate,
            people=len(snapshot.roster.people),
            faces=snapshot.roster.face_count,
        )
