"""Reads a gallery from the store, and derives any views that are missing or stale."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from app.service.state.directory import PeopleDirectory
from app.service.state.snapshot import Snapshot
from model.engine import Engine
from model.recognition.lazy_views import LazyViews
from model.recognition.person import Person, stack
from model.recognition.recogniser import Recogniser
from storage import records
from storage.errors import Damaged
from storage.npz import Arrays
from storage.records import Checkpoint, Crop, PersonRecord, Views
from storage.store import CHECK_HINT, Changes, GalleryStore, Head

MAX_HELD_PEOPLE = 1000  # a larger gallery leaves the views that have no weight in the store

Progress = Callable[[str, int, int], None]
"""Told the gallery, how many faces have had their views derived, and how many need it."""


class StaleRead(Exception):
    """A face is not in the record that it was looked for in, perhaps since it has just moved."""

    def __init__(self, place: str, *, exists: bool) -> None:
        problem = "is damaged (it lacks a face)" if exists else "is missing"
        self.damage = Damaged(f"{place} {problem}. {CHECK_HINT}")
        """What it means if no change can have moved the face."""


@dataclass(frozen=True)
class Loader:
    """Reads one gallery from the store, for one engine."""

    store: GalleryStore
    engine: Engine

    def catch_up(self, old: Snapshot | None, progress: Progress | None) -> tuple[Snapshot, bool]:
        """The newest snapshot, and whether the stored checkpoint is missing or out of date."""
        failed_at = None
        while True:
            only = self._view_names[0] if self._leaves_views_in_store() else None
            changes = self.store.changes(old.head if old else None, only)
            try:
                return self._apply(None if changes.complete else old, changes, progress)
            except StaleRead as error:
                if failed_at == changes.head:
                    raise error.damage from None
                failed_at = changes.head

    def crops(self, person: str, faces: Collection[str]) -> dict[str, Crop]:
        """Read some of a person's crops. Raises StaleRead if the record lacks one."""
        data, place = self.store.read(person), self.store.place(person)
        try:
            crops = {} if data is None else records.decode_crops(data, faces, place)
        except Damaged as error:
            raise Damaged(f"{error} {CHECK_HINT}") from None
        if len(crops) != len(faces):
            self.store.head()  # raises if the whole gallery has been deleted
            raise StaleRead(place, exists=data is not None)
        return crops

    def release_views(self, snapshot: Snapshot, people: Iterable[str]) -> None:
        """Leave these people's unused views in the store. Nobody may be reading them yet."""
        known = snapshot.recogniser.people
        if len(known.views) < len(self.engine.views) and self._leaves_views_in_store():
            for person in people:
                if person in known and isinstance(views := known[person].views, LazyViews):
                    views.release()

    def lazy_views(self, entry: PersonRecord, held: Arrays) -> Arrays:
        """A person's views, any of which will be read from the store if it is not held."""
        return LazyViews(self._view_names, held, partial(self._reread, entry)) if held else {}

    def checkpoint(self, snapshot: Snapshot) -> bytes:
        ids, arrays = snapshot.recogniser.checkpoint()
        labels = np.array([snapshot.directory.people[person].label for person in ids], str)
        digest = self._digest(snapshot.directory)
        return records.encode_checkpoint(Checkpoint(digest, {**arrays, "labels": labels}))

    @cached_property
    def _view_names(self) -> list[str]:
        return [view.name for view in self.engine.views]

    def _leaves_views_in_store(self) -> bool:
        # Retraining subtracts a person's earlier views. A replica hears of a deletion only after
        # another has erased them from the store, so replicas must keep theirs in memory.
        return (self.store.size_if_exclusive() or 0) > MAX_HELD_PEOPLE

    def _reread(self, entry: PersonRecord) -> Arrays:
        views = self.store.read_views(entry.id)
        if views and views_fit(views, entry, self.engine):
            return views.arrays
        try:
            return derive(self.engine, self.crops(entry.id, entry.face_ids).values())
        except StaleRead as error:
            raise error.damage from None

    def _apply(
        self, old: Snapshot | None, changes: Changes, progress: Progress | None
    ) -> tuple[Snapshot, bool]:
        """Retrain `old` on the changes, or without it build a snapshot from them alone."""
        entries = [entry for entry, _ in changes.put]
        if old:
            # A new label or new metadata gives the model nothing to learn.
            before = old.directory.people
            relearn = [
                (entry, views)
                for entry, views in changes.put
                if entry.id not in before or before[entry.id].faces != entry.faces
            ]
            new = old.retrained(self._views(relearn, changes.head, progress), changes.drop)
            directory = old.directory.changed(entries, changes.drop)
            return replace(new, head=changes.head, directory=directory), False
        directory = PeopleDirectory().changed(entries, ())
        views = self._views(changes.put, changes.head, progress)
        saved = records.decode_checkpoint(self.store.checkpoint())
        sums = saved.arrays if saved and saved.digest == self._digest(directory) else None
        people = [Person(person, arrays) for person, arrays in views.items() if arrays]
        recogniser = Recogniser(self.engine, people, sums if people else None)
        snapshot = Snapshot(changes.head, directory, recogniser)
        self.release_views(snapshot, views)
        return snapshot, sums is None and bool(people or saved)

    def _views(
        self,
        people: Sequence[tuple[PersonRecord, Views | None]],
        head: Head,
        progress: Progress | None,
    ) -> dict[str, Arrays]:
        """Return their views by id. Stale ones are derived and saved one person at a time."""
        found: dict[str, Arrays] = {}
        stale = []
        for entry, views in people:
            if views and views_fit(views, entry, self.engine):
                found[entry.id] = self.lazy_views(entry, views.arrays)
            else:
                stale.append(entry)
        done, total = 0, sum(len(entry.faces) for entry in stale)
        for entry in stale:
            crops = self.crops(entry.id, entry.face_ids)
            arrays = derive(self.engine, crops.values())
            found[entry.id] = self.lazy_views(entry, arrays)
            views = Views(self.engine.fingerprint, entry.face_ids, arrays)
            self.store.save_views(entry.id, views, head)
            done += len(crops)
            if progress and crops:
                progress(self.store.name, done, total)
        return found

    def _digest(self, directory: PeopleDirectory) -> str:
        digest = hashlib.sha256(self.engine.fingerprint.encode())
        for _, person in sorted(directory.people.items()):
            digest.update(repr((person.id, person.label, person.face_ids)).encode())
        return digest.hexdigest()


def views_fit(views: Views, entry: PersonRecord, engine: Engine) -> bool:
    """Whether stored views were derived by this engine, from exactly this person's faces."""
    return views.fingerprint == engine.fingerprint and views.faces == entry.face_ids


def derive(engine: Engine, crops: Iterable[Crop]) -> Arrays:
    return stack([engine.views_of(*crop) for crop in crops])
