"""Compares the journal with the gallery, to tell what became of a photo that was sent before."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from app.cli.client.journal import UNKNOWN, Journal, Record
from app.cli.client.people import EnrolledPeople
from app.cli.client.private_log import digest
from app.service.labels import caseless


@dataclass(frozen=True)
class PhotoToEnrol:
    label: str
    name: str
    """What a report calls the photo."""
    identity: str
    """Differs for another photo, and for this one once it has changed."""
    read: Callable[[], bytes]
    """Returns the file's bytes, or raises UnusablePhoto."""
    face: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    file: str = ""
    """Its full path. A new picture at that path replaces this face, unless this is empty."""
    sheet: str = ""
    """Its sheet's full path. Another file in its row replaces this face, unless this is empty."""

    @property
    def version(self) -> str:
        """Return the key of its record, which changes with the label, the file or `face`."""
        return digest(self.label, self.identity, *filter(None, [self.face]))


class History:
    """Tells which faces a photo gave before, from the journal as it was when the command began."""

    def __init__(self, journal: Journal, people: EnrolledPeople) -> None:
        self.people, self._journal = people, journal
        self._by_person, self._by_file = journal.grouped("person"), journal.grouped("file")
        self._by_content, self._by_face = journal.grouped("content"), journal.grouped("face_id")
        self._present = {_person(label) for label in people.labels}

    def erased_labels(self, photos: Iterable[PhotoToEnrol]) -> set[str]:
        """Return those of the photos' labels that were enrolled, and that nobody has now."""
        erased = set()
        for photo in (photo for photo in photos if not self.people.find(photo.label)):
            # A record of release 0.1.0 lacks the person. Add them, so that they still count as
            # erased once the file changes.
            if record := self._journal.get(photo.version):
                self._journal.note(record._replace(person=_person(photo.label)))
            if record or _person(photo.label) in self._by_person:
                erased.add(photo.label)
        return erased

    def unchanged_face(self, photo: PhotoToEnrol) -> str | None:
        """Return the photo's face if it is still enrolled, and its file need not even be read."""
        record = self._journal.get(photo.version)
        if record and record.content != UNKNOWN and self._has(photo.label, record.face_id):
            self._journal.note(_record(photo, record.face_id, record.content))
            return record.face_id
        return None

    def enrolled_face(self, photo: PhotoToEnrol, image: bytes) -> str | None:
        """Return the face that this picture gave its person, if they still have it."""
        faces = self._earlier_faces(photo, image)
        return next((face_id for face_id in faces if self._has(photo.label, face_id)), None)

    def was_removed(self, photo: PhotoToEnrol, image: bytes) -> bool:
        """Tell whether a picture with no enrolled face was removed, alone or with its person.

        An erased person's picture counts under a new label too, such as their ID for their name.
        """
        if self._earlier_faces(photo, image):
            return True
        owners = {record.person for record in self._by_content.get(_content(photo, image), [])}
        return bool(owners) and not owners & self._present and not self.people.find(photo.label)

    def note(self, photo: PhotoToEnrol, image: bytes, face_id: str) -> None:
        self._journal.note(_record(photo, face_id, _content(photo, image)))

    def note_replaced(self, face_id: str) -> None:
        records = self._by_face.get(face_id, [])
        self._journal.note(*(record._replace(face_id=UNKNOWN) for record in records))

    def faces_from(self, photo: PhotoToEnrol) -> set[str]:
        """Return the faces from this file and, if nobody has its label now, that label's."""
        records = [*self._by_file.get(digest(photo.file), []), self._journal.get(photo.version)]
        if not self.people.find(photo.label):
            records += self._by_person.get(_person(photo.label), [])
        return {record.face_id for record in records if record}

    def faces_replaced_by(self, photo: PhotoToEnrol, *, only_photo: bool) -> set[str]:
        """Return the faces that a photo replaces: its person's from the same file.

        A person's only photo also replaces their one face from the same sheet.
        """
        records = self._by_person.get(_person(photo.label), [])
        faces = self.people.faces(photo.label) if records else set()
        same_file = faces & {each.face_id for each in records if each.file == digest(photo.file)}
        same_sheet = faces & {each.face_id for each in records if each.sheet == digest(photo.sheet)}
        return same_file | (same_sheet if only_photo and len(same_sheet) == 1 else set())

    def _has(self, label: str, face_id: str) -> bool:
        return face_id in self.people.faces(label)

    def _earlier_faces(self, photo: PhotoToEnrol, image: bytes) -> set[str]:
        same_picture = self._by_content.get(_content(photo, image), [])
        records = [each for each in same_picture if each.person == _person(photo.label)]
        same_version = self._journal.get(photo.version)
        return {each.face_id for each in (*records, same_version) if each} - {UNKNOWN}


def _record(photo: PhotoToEnrol, face_id: str, content: str) -> Record:
    file, sheet = (digest(path) if path else UNKNOWN for path in (photo.file, photo.sheet))
    return Record(photo.version, face_id, _person(photo.label), file, content, sheet)


def _person(label: str) -> str:
    return digest(caseless(label))


def _content(photo: PhotoToEnrol, image: bytes) -> str:
    return digest(hashlib.sha256(image).hexdigest(), photo.face or "")
