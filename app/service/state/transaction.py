"""Collects edits into one change for the store, and one retraining of the model."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from app.service.state.confirmations import partners_of_dropped
from app.service.state.edits import Edit, FaceData
from app.service.state.loader import Loader, StaleRead
from app.service.state.snapshot import Snapshot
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

    def prepare(self) -> tuple[Change, Snapshot, list[str]]:
        """The change to store, the snapshot after it, and the ids of those with new views.

        The snapshot still has the old head, since only the store can give the new one.
        """
        before, after = self._base.directory.people, self.directory.people
        people = [after[person] for person in sorted(self._touched) if person in after]
        drop = sorted(person for person in self._touched if person not in after)
        views = {person.id: self._views(person) for person in people}
        known = self._base.recogniser.people
        relearn = {
            person: self._loader.lazy_views(after[person], dict(arrays))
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
        snapshot = replace(self._base.retrained(relearn, drop), directory=self.directory)
        return change, snapshot, list(relearn)

    def _hold_views(self, edit: Edit[Any]) -> None:
        """Read the views that the edit will overwrite or erase, which earlier snapshots need."""
        known, stored = self._base.recogniser.people, self._base.directory.people
        faces = dict.fromkeys(edit.drop) | {each.id: each.faces for each in edit.put}
        for person in faces:
            if person in known and faces[person] != stored[person].faces:
                try:
                    known[person].hold_views()
                except Damaged:
                    if faces[person]:  # lost views must not stop the erasure of all their faces
                        raise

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
        """Gather the views of a person's faces, taking each run of rows of one stack at once."""
        faces = (self._face_data[face] for face in person.face_ids)
        runs = [list(run) for _, run in groupby(faces, key=lambda face: id(face.views))]
        parts = [(run[0].views, [face.row for face in run]) for run in runs]
        if not parts:
            return {}
        first, rows = parts[0]
        if len(parts) == 1 and rows == list(range(len(next(iter(first.values()))))):
            return first  # `prepare` does not retrain on the very stack that the model has
        return {
            name: np.concatenate([views[name][rows] for views, rows in parts]) for name in first
        }

    def _put(self, person: PersonRecord, arrays: Arrays) -> Put:
        crops: dict[str, Crop] = {face: self._face_data[face].crop() for face in person.face_ids}
        views = Views(self._loader.engine.fingerprint, person.face_ids, dict(arrays))
        return Put(person, crops, views)
