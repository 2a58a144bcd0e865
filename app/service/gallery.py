"""Lists the use cases of one gallery. Each checks access, then calls the module that does it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO, TypeVar

from app.service import auditing, backup, enrolment, health, identification, restore, verification
from app.service.enrolment import Prepared
from app.service.labels import Metadata, valid_metadata
from app.service.results import (
    Audit,
    Enrolled,
    Enrolment,
    Identification,
    ModelReport,
    ModelSummary,
    Page,
    Rejected,
    StoredFace,
    StoredPerson,
    Verification,
)
from app.service.state import confirmations, edits
from app.service.state.directory import PeopleDirectory, show_person
from app.service.state.manager import GalleryManager
from app.service.state.snapshot import Snapshot
from app.service.visits import VisitFollower
from app.service.warnings import with_warnings
from app.settings import Settings
from model.analysis import Analyser
from model.face import Face
from model.options import DetectOptions
from model.timing import stage

T = TypeVar("T")


class Gallery:
    """Each call sees every change acknowledged before it, on any replica.

    A call that changes something returns once the change is durable and the model is retrained.
    Labels match exactly unless a call says otherwise. `rate` is a false-match rate.
    """

    def __init__(
        self,
        manager: GalleryManager,
        settings: Settings,
        rate: float,
        authorise: Callable[[], None],
    ) -> None:
        self.name, self.id = manager.store.name, manager.store.id
        self._manager, self._settings, self._rate = manager, settings, rate
        self._authorise = authorise

    def check_access(self) -> None:
        """Raise if the gallery has been deleted, or the caller may no longer use it."""
        self._authorise()
        self._manager.store.head()

    # Recognition

    def check_enrolment(self, metadata: Mapping[str, Metadata], *, create: bool = True) -> None:
        """Raise if these labels, or the metadata for each, would be refused, before any work."""
        directory = self._current().directory
        for label, added in metadata.items():
            edits.with_metadata(edits.person_for(directory, label, create), added, self._settings)

    def already_enrolled(self, photo: enrolment.Photo) -> Enrolled | None:
        """The face that the photo's person has from this very file, if any."""
        return enrolment.already_enrolled(self._current().directory, photo)

    def enrol(
        self,
        photos: Sequence[Prepared | Enrolled],
        metadata: Mapping[str, Metadata] | None = None,
        *,
        any_case: bool = False,
        create: bool = True,
        skip_stored: bool = False,
    ) -> Enrolment:
        """Store prepared photos as one change, and merge in the `metadata` for each label.

        With `any_case`, `ada` adds to an existing `Ada` instead of raising. Without `create`,
        a label that nobody has is refused. `skip_stored` rejects a face that another person has.
        """

        def add(directory: PeopleDirectory) -> edits.Edit[tuple[list[Enrolled], list[Rejected]]]:
            if not create:
                for photo in photos:
                    directory.person(photo.label)
            return enrolment.add_faces(
                directory, photos, metadata or {}, self._settings, any_case, skip_stored
            )

        before = self._current()
        (enrolled, rejected), snapshot = self._write(add)
        with stage("match"):
            enrolled = with_warnings(enrolled, before, snapshot)
        return Enrolment(enrolled, rejected, self._summary(snapshot))

    def identify(
        self,
        faces: Sequence[Face],
        *,
        top: int = 3,
        rate: float | None = None,
        conceal: bool = False,
    ) -> Identification:
        """Say who each of one photo's faces is. `conceal` lists no candidate but a match."""
        return identification.identify(*self._with_summary(rate), faces, top, conceal=conceal)

    def follow(
        self,
        analyser: Analyser,
        options: DetectOptions,
        rate: float | None = None,
        clip: bool = False,
    ) -> VisitFollower:
        """Start to turn a camera's frames, or those of a `clip`, into visits."""
        return VisitFollower(partial(self._with_summary, rate), analyser, options, clip=clip)

    def verify_photo(
        self, faces: Sequence[Face], others: Sequence[Face], rate: float | None = None
    ) -> Verification:
        """Compare the faces of two photos, and answer for the best pair."""
        return verification.against_photo(*self._with_summary(rate), faces, others)

    def verify_person(
        self, faces: Sequence[Face], label: str, rate: float | None = None, *, conceal: bool = False
    ) -> Verification:
        """Look for a person among a photo's faces. `conceal` hides whether they are enrolled."""
        return verification.against_person(*self._with_summary(rate), faces, label, conceal=conceal)

    def verify_face(self, faces: Sequence[Face], face_id: str) -> Verification:
        """Look for one stored face's person among a photo's faces."""
        return verification.against_face(*self._with_summary(), faces, face_id)

    # People

    def people(
        self, offset: int = 0, limit: int | None = None, *, search: str = "", cursor: str = ""
    ) -> Page[StoredPerson]:
        """List people in order of label. `offset` counts from the `cursor`, if there is one."""
        return self._current().directory.page_of_people(offset, limit, search, cursor)

    def person(self, label: str) -> StoredPerson:
        return show_person(self._current().directory.person(label))

    def find_label(self, label: str) -> str | None:
        """The enrolled label that equals this one in any case."""
        person = self._current().directory.in_any_case(label)
        return person.label if person else None

    def create_person(self, label: str) -> StoredPerson:
        """Add a person with no faces yet."""
        return self._write(partial(edits.create_person, label=label))[0]

    def update_person(
        self,
        label: str,
        *,
        new_label: str | None = None,
        metadata: Metadata | None = None,
        merge: bool = False,
    ) -> StoredPerson:
        """Rename, replace the metadata, or both. Only `merge` allows a label that is taken."""
        if metadata is not None:
            metadata = valid_metadata(metadata, self._settings.max_metadata_bytes)
        update = edits.PersonUpdate(new_label, metadata, merge)
        edit = partial(edits.update_person, label=label, update=update, settings=self._settings)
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
        return self._current().directory.page_of_faces(offset, limit)

    def label_of(self, face_id: str) -> str:
        return self._current().directory.face(face_id)[0].label

    def face_image(self, face_id: str) -> bytes:
        """The stored crop, a JPEG."""
        self._authorise()
        return self._manager.crop(face_id).image

    def move_face(self, face_id: str, label: str, *, create: bool = True) -> StoredFace:
        """Give a face to another person. Only `create` allows a label that nobody has."""
        edit = partial(
            edits.move_face, face_id=face_id, label=label, create=create, settings=self._settings
        )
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
        return health.report(*self._with_summary())

    def audit(self) -> Audit:
        """Faces that are probably mislabelled, and people who are probably enrolled twice."""
        found = auditing.audit_gallery(*self._with_summary())
        self.check_access()  # again, since a large gallery takes a while
        return found

    def confirm_face(self, label: str, face_id: str, *, right: bool = True) -> None:
        """Tell the audit that a face is this person's, or take that back."""
        self._write(partial(confirmations.confirm_face, label=label, face_id=face_id, right=right))

    def distinguish(self, label: str, other: str, *, differ: bool = True) -> None:
        """Tell the audit that these are two people, or take that back."""
        self._write(partial(confirmations.distinguish, label=label, other=other, differ=differ))

    # Backups

    def backup(self) -> Iterator[bytes]:
        """The gallery as a zip archive, in pieces. Nothing is locked between two pieces."""
        self._current()  # fail now, not after the first piece has gone out
        return backup.stream(self._manager, self.check_access)

    def restore(self, archive: IO[bytes], *, replace: bool = False) -> ModelSummary:
        """Check a backup whole, then load it as one change. `archive` must be seekable."""
        directory, engine = self._current().directory, self._manager.engine
        edit = restore.prepare(archive, directory, engine, replace, self._settings)
        return self._summary(self._write(edit)[1])

    def _current(self) -> Snapshot:
        snapshot = self._manager.current()
        self._authorise()  # afterwards, since catching up with the store may take a while
        return snapshot

    def _with_summary(self, rate: float | None = None) -> tuple[Snapshot, ModelSummary]:
        snapshot = self._current()
        return snapshot, self._summary(snapshot, rate)

    def _write(self, edit: Callable[[PeopleDirectory], edits.Edit[T]]) -> tuple[T, Snapshot]:
        def authorised(directory: PeopleDirectory) -> edits.Edit[T]:
            self._authorise()  # when its turn comes, however long it has waited
            return edit(directory)

        return self._manager.write(authorised)

    def _summary(self, snapshot: Snapshot, rate: float | None = None) -> ModelSummary:
        return ModelSummary(
            engine=self._manager.engine.name,
            version=snapshot.head.sequence,
            false_match_rate=self._rate if rate is None else rate,
            people=len(snapshot.directory.people),
            faces=snapshot.directory.face_count,
        )
