"""Brings the people who were already enrolled up to date, once the new photos are in."""

from collections import Counter
from dataclasses import dataclass, field

from app.cli.client.history import History
from app.cli.client.outcomes import PhotoOutcomes
from app.cli.client.people import erase, person_path
from app.cli.client.remote import Refused, Remote
from app.cli.client.sources import Listing
from app.photos.sheets.people import id_conflict
from app.service.labels import caseless, normalise


@dataclass
class Erasures:
    people: list[str] = field(default_factory=list)
    faces: dict[str, list[str]] = field(default_factory=dict)
    """The ids of faces, by the label of a person who stays."""

    def __bool__(self) -> bool:
        return bool(self.people or self.faces)


class Updater:
    """Changes metadata and erases faces and people. With `dry`, it only says what it would do."""

    def __init__(
        self, remote: Remote, history: History, listing: Listing, outcomes: PhotoOutcomes, dry: bool
    ) -> None:
        self._remote, self._history, self._listing, self._dry = remote, history, listing, dry
        self._people, self._outcomes = history.people, outcomes
        failed = {(each["label"], each["photo"]) for each in outcomes.rejected + outcomes.skipped}
        self._accepted = [each for each in listing.photos if (each.label, each.name) not in failed]
        self._accepted_labels = {caseless(photo.label) for photo in self._accepted}
        self._rejected_labels = {caseless(each["label"] or "") for each in outcomes.rejected}
        # A face is never erased if its photo failed this time, even if someone else has it now.
        self._protected_faces = {
            face_id
            for photo in listing.photos
            if (photo.label, photo.name) in failed
            for face_id in history.faces_from(photo)
        }
        # The faces that need no erasing: protected, still listed, or already replaced.
        self._accounted_for = self._protected_faces | {
            each["face_id"] for each in outcomes.accepted
        }

    def update_metadata(self) -> list[str]:
        """Give people the sheet's cells, and return the labels of those who changed."""
        changed = []
        for label, cells in self._listing.people.items():
            person = self._people.find(label)
            # A label that differs in case may be someone else's, so it changes nothing.
            if not person or normalise(person["label"]) != normalise(label):
                continue
            stored = person["metadata"]
            if caseless(label) not in self._accepted_labels and id_conflict(stored, cells):
                continue
            metadata = {k: v for k, v in (stored | cells).items() if v or k not in cells}
            if metadata == stored:
                continue
            try:
                if not self._dry:
                    path = person_path(person["label"])
                    self._remote.send("PATCH", path, json={"metadata": metadata})
                changed.append(label)
            except Refused as refusal:
                if refusal.code != "metadata_too_large":
                    raise
                self._outcomes.reject(label, label, refusal.code, str(refusal))
        return changed

    def replace_faces(self) -> dict[str, list[str]]:
        """Erase the faces whose photos have been replaced by new ones, and return them by label."""
        counts = Counter(photo.label for photo in self._listing.photos)
        replaced: dict[str, list[str]] = {}
        for photo in self._accepted:
            earlier = self._history.faces_replaced_by(photo, only_photo=counts[photo.label] == 1)
            if old := earlier - self._accounted_for:
                replaced.setdefault(photo.label, []).extend(sorted(old))
                self._accounted_for |= old
        self.erase(Erasures(faces=replaced))
        return replaced

    def unlisted(self) -> Erasures:
        """Return the people and faces that the gallery has and the listing does not."""
        listed, erasures = set(map(caseless, self._listing.people)), Erasures()
        # Only someone with a usable photo, and no rejected one, can lose faces.
        complete = self._accepted_labels - self._rejected_labels
        for label in self._people.labels:
            key = caseless(label)
            if key not in listed:
                if not (
                    self._protected_faces and self._protected_faces & self._people.faces(label)
                ):
                    erasures.people.append(label)
            elif key in complete and (extra := self._people.faces(label) - self._accounted_for):
                erasures.faces[label] = sorted(extra)
        return erasures

    def erase(self, erasures: Erasures) -> None:
        if self._dry:
            return
        for label in erasures.people:
            erase(self._remote, person_path(label))
        for face_ids in erasures.faces.values():
            for face_id in face_ids:
                erase(self._remote, f"/faces/{face_id}")
                self._history.note_replaced(face_id)
