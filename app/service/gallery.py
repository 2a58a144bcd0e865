"""Everything that can be asked of one gallery."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import IO, Any

from app.labels import valid_label, valid_metadata
from app.service import backup, edits, enrolment, matching, restore
from app.service.finder import Finder, locate
from app.service.keeper import Keeper
from app.service.options import DEFAULT_SEARCH, Limits, Photo, Search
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
from app.service.roster import show_person
from app.service.snapshot import Snapshot


class Gallery:
    """Each call sees every change acknowledged before it, on any replica.

    A call that changes something returns once the change is durable and the model is retrained.
    Labels match exactly unless a call says otherwise. `rate` is a false-match rate.
    """

    def __init__(self, keeper: Keeper, finder: Finder, limits: Limits, rate: float) -> None:
        self.name = keeper.name
        self._keeper, self._finder, self._limits, self._rate = keeper, finder, limits, rate

    # Recognition

    def enrol(
        self, photos: Iterable[Photo], search: Search = DEFAULT_SEARCH, *, any_case: bool = False
    ) -> Enrolment:
        """Add one face from each photo, as one change. `photos` may be read lazily.

        An unusable photo is rejected, not raised, even if it is the only one. A bad label raises,
        and nothing is added. With `any_case`, `ada` adds to an existing `Ada` instead of raising.
        """
        batch = enrolment.Batch(self._keeper.current(), self._finder, self._limits, any_case)
        for photo in photos:
            batch.add(photo, search)
        (enrolled, rejected), snapshot = self._keeper.write(batch.edit)
        return Enrolment(enrolled, rejected, self._summary(snapshot))

    def identify(
        self,
        image: bytes,
        search: Search = DEFAULT_SEARCH,
        *,
        top: int = 3,
        rate: float | None = None,
    ) -> Identification:
        """Who is in the picture, largest face first. No face gives an empty list."""
        faces = self._finder.faces(image, search)
        snapshot = self._keeper.current()
        return matching.identify(snapshot, faces, top, self._summary(snapshot, rate))

    def verify_images(
        self,
        image: bytes,
        other: bytes,
        search: Search = DEFAULT_SEARCH,
        *,
        other_search: Search | None = None,
        rate: float | None = None,
    ) -> Verification:
        """Compare the faces of `image` with one face of `other`. Either having none raises."""
        faces = self._finder.some_faces(image, search)
        reference = self._finder.one_face(other, other_search or search)
        snapshot = self._keeper.current()
        model = self._summary(snapshot, rate)
        verdicts = matching.verify(snapshot, faces, reference, model)
        return Verification(verdicts, Located(*locate(reference)), None, model)

    def verify_person(
        self,
        image: bytes,
        label: str,
        search: Search = DEFAULT_SEARCH,
        *,
        rate: float | None = None,
    ) -> Verification:
        """Compare the faces of `image` with an enrolled person."""
        snapshot = self._keeper.current()
        person, model = snapshot.roster.person(label), self._summary(snapshot, rate)
        faces = self._finder.some_faces(image, search)
        verdicts = matching.verify(snapshot, faces, matching.all_faces(snapshot, person), model)
        return Verification(verdicts, None, person.label, model)

    def verify_face(
        self,
        image: bytes,
        face_id: str,
        search: Search = DEFAULT_SEARCH,
        *,
        rate: float | None = None,
    ) -> Verification:
        """Compare the faces of `image` with one stored face."""
        snapshot = self._keeper.current()
        (person, row), model = snapshot.roster.face(face_id), self._summary(snapshot, rate)
        faces = self._finder.some_faces(image, search)
        verdicts = matching.verify(snapshot, faces, matching.one_face(snapshot, person, row), model)
        return Verification(verdicts, None, person.label, model)

    # People

    def people(
        self, offset: int = 0, limit: int | None = None, *, containing: str = ""
    ) -> Page[StoredPerson]:
        """In order of label. `containing` keeps the labels that hold a text, in any case."""
        return self._keeper.current().roster.page_of_people(offset, limit, containing)

    def person(self, label: str) -> StoredPerson:
        return show_person(self._keeper.current().roster.person(label))

    def find_label(self, label: str) -> str | None:
        """The enrolled label that equals this one in any case."""
        person = self._keeper.current().roster.in_any_case(label)
        return person.label if person else None

    def create_person(self, label: str) -> StoredPerson:
        """A person with no faces yet."""
        return self._keeper.write(partial(edits.create_person, label=valid_label(label)))[0]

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
        return self._keeper.write(edit)[0]

    def delete_person(self, label: str) -> StoredPerson:
        """Erase a person, and return what they were."""
        return self._keeper.write(partial(edits.delete_person, label=label))[0]

    def delete_everyone(self) -> int:
        """Erase all the people, and count them."""
        return self._keeper.write(edits.delete_everyone)[0]

    # Faces

    def faces(self, offset: int = 0, limit: int | None = None) -> Page[StoredFace]:
        """Everyone's faces, in order of label and then of enrolment."""
        return self._keeper.current().roster.page_of_faces(offset, limit)

    def face_image(self, face_id: str) -> bytes:
        """The stored crop, a JPEG."""
        return self._keeper.crop(face_id).image

    def move_face(self, face_id: str, label: str) -> StoredFace:
        """Give a face to another person, who is created if need be."""
        edit = partial(edits.move_face, face_id=face_id, label=label, limits=self._limits)
        return self._keeper.write(edit)[0]

    def delete_face(self, face_id: str, *, keep_person: bool = False) -> StoredFace:
        """Erase a face. Its person goes too if left with neither faces nor metadata."""
        edit = partial(edits.delete_face, face_id=face_id, keep_person=keep_person)
        return self._keeper.write(edit)[0]

    def delete_faces(
        self, face_ids: Sequence[str], *, keep_people: bool = False
    ) -> list[StoredFace]:
        """Erase several faces as one change, passing over the ids that are not there."""
        edit = partial(edits.delete_faces, face_ids=face_ids, keep_people=keep_people)
        return self._keeper.write(edit)[0]

    # The model

    def summary(self) -> ModelSummary:
        return self._summary(self._keeper.current())

    def report(self) -> ModelReport:
        """What the model has learned."""
        snapshot = self._keeper.current()
        return ModelReport(self._summary(snapshot), snapshot.recogniser.report(self._rate))

    def audit(self) -> Findings:
        """Faces that are probably mislabelled, and people who are probably enrolled twice."""
        snapshot = self._keeper.current()
        return matching.findings(snapshot, self._summary(snapshot))

    # Backups

    def backup(self) -> Iterator[bytes]:
        """The gallery as a zip archive, in pieces. Nothing is locked between two pieces."""
        self._keeper.current()  # fail now, not after the first piece has gone out
        return backup.stream(self._keeper)

    def restore(self, archive: IO[bytes], *, replace: bool = False) -> ModelSummary:
        """Check a backup whole, then load it as one change. `archive` must be seekable."""
        return self._summary(restore.restore(self._keeper, archive, replace, self._limits))

    def _summary(self, snapshot: Snapshot, rate: float | None = None) -> ModelSummary:
        return ModelSummary(
            engine=self._keeper.engine.name,
            version=snapshot.head.sequence,
            false_match_rate=self._rate if rate is None else rate,
            people=len(snapshot.roster.people),
            faces=snapshot.roster.face_count,
        )
