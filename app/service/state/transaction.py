"""Collects edits into one change for the store, and one retraining of the model."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from app.service.state.confirmations import partners_of_dropped
from app.service.state.edits import Edit, FaceData
from app.service.state.loader import Loader, StaleRead
from app.service.state.snapshot import Snapshot
from model.recognition.person import stack
from model.recognition.recogniser import Recogniser
from storage.errors import Damaged
from storage.npz import Arrays
from storage.records import Crop, PersonRecord, Views
from storage.store import Change, Put


class Transaction:
    """Edits to `base`. Use it under the store's lock, so that `base` is what the store holds."""

    def __init__(self, base: Snapshot, loader: Loader) -> None:
        self.directory = base.directory
        self._base, self._loader = base, loader
        self._touched: set[str] = set()
        self._face_data: dict[str, FaceData] = {}
        self._erased_labels: list[str] = []

    def add(self, edit: Edit[Any]) -> None:
        """Take in an edit, or raise Damaged and stay as it was if it needs a damaged crop."""
        before = self.directory
        self._apply(edit)
        for partner in partners_of_dropped(before, edit.drop, self.directory):
            with suppress(Damaged):  # one person's damaged crop must not stop another's erasure
                self._apply(Edit(None, [partner]))

    def _apply(self, edit: Edit[Any]) -> None:
        self._hold_views(edit)
        self._fetch_stored(edit)
        self.directory = self.directory.changed(edit.put, edit.drop)
        self._touched.update(edit.drop, (person.id for person in edit.put))
        self._face_data.update(edit.face_data)
        self._erased_labels.extend(edit.erased_labels)

    @property
    def empty(self) -> bool:
        return not self._touched

    def prepare(self) -> tuple[Change, Recogniser, list[str]]:
        """The change to store, the model retrained on it, and the ids of those with new views."""
        before, after = self._base.directory.people, self.directory.people
        people = [after[person] for person in sorted(self._touched) if person in after]
        drop = sorted(person for person in self._touched if person not in after)
        views = {person.id: self._views(person) for person in people}
        known = self._base.recogniser.people
        relearn = {
            person: self._loader.rereadable(after[person], dict(arrays))
            for person, arrays in views.items()
            if person not in known or known[person].views is not arrays
        }
        owners = self.directory.owners
        taken = [
            face
            for person in self._touched & before.keys()
            for face in before[person].face_ids
            if owners.get(face) != person
        ]
        # Lazily for many people, since a restore's crops may not fit in memory.
        put: Iterable[Put] = (self._put(person, views[person.id]) for person in people)
        change = Change(
            put=list(put) if len(people) == 1 else put,
            drop=drop,
            erases=bool(drop or taken),
            erased_labels=self._erased_labels,
            erased_faces=[face for face in taken if face not in owners],
        )
        return change, self._base.retrained(relearn, drop), list(relearn)

    def _hold_views(self, edit: Edit[Any]) -> None:
        """Read the views that the edit will overwrite or erase, which earlier snapshots need."""
        known, stored = self._base.recogniser.people, self._base.directory.people
        faces = dict.fromkeys(edit.drop) | {each.id: each.faces for each in edit.put}
        # If everyone goes, retraining needs nobody's views, so a restore can still repair damage.
        harmless = (Damaged,) if stored.keys() <= {*edit.drop} else ()
        for person in faces:
            if person in known and faces[person] != stored[person].faces:
                with suppress(*harmless):
                    known[person].hold_views()

    def _fetch_stored(self, edit: Edit[Any]) -> None:
        """Read the crops of the faces that are not new, before their records are overwritten."""
        base = self._base
        wanted = defaultdict(list)
        for person in edit.put:
            for face in person.face_ids:
                if face not in self._face_data and face not in edit.face_data:
                    wanted[base.directory.owners[face]].append(face)
        for owner, faces in wanted.items():
            try:
                crops = self._loader.crops(owner, faces)
            except StaleRead as error:
                raise error.damage from None
            views = base.recogniser.people[owner].views
            for row, face in enumerate(base.directory.people[owner].face_ids):
                if face in crops:
                    self._face_data[face] = FaceData(views, row, partial(crops.__getitem__, face))

    def _views(self, person: PersonRecord) -> Arrays:
        faces = [self._face_data[face] for face in person.face_ids]
        if faces and _is_whole(faces):
            return faces[0].views
        return stack([{name: rows[f.row] for name, rows in f.views.items()} for f in faces])

    def _put(self, person: PersonRecord, arrays: Arrays) -> Put:
        crops: dict[str, Crop] = {face: self._face_data[face].crop() for face in person.face_ids}
        views = Views(self._loader.engine.fingerprint, person.face_ids, dict(arrays))
        return Put(person, crops, views)


def _is_whole(faces: list[FaceData]) -> bool:
    """Whether they are all the rows of one stack, in order, which then needs no copy."""
    views = faces[0].views
    in_order = all(face.views is views and face.row == row for row, face in enumerate(faces))
    return in_order and all(len(rows) == len(faces) for rows in views.values())
