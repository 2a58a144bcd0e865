"""Checking a backup whole, and loading it into a gallery."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import IO
from uuid import uuid4

import numpy as np

from app.errors import Conflict, Invalid, ServiceError, TooLarge
from app.labels import valid_label, valid_metadata
from app.service.edits import Edit, Material
from app.service.keeper import Keeper
from app.service.options import Limits
from app.service.roster import Roster
from app.service.snapshot import Snapshot, derive, views_fit
from model.engine import Engine
from model.errors import BadImage, ModelError
from model.picture import Picture
from storage import records
from storage.archive import ArchiveReader
from storage.errors import Damaged, NewerFormat
from storage.npz import Arrays
from storage.records import Crop, Entry

LONGEST_CROP = 1024


def restore(keeper: Keeper, file: IO[bytes], overwrite: bool, limits: Limits) -> Snapshot:
    def refuse_loss(roster: Roster) -> None:
        if roster.people and not overwrite:
            raise Conflict(
                "gallery_not_empty",
                "The gallery is not empty. Restore into an empty one, or "
                "send replace=true, which drops them and brings back anyone erased since.",
            )

    def edit(roster: Roster) -> Edit[None]:
        refuse_loss(roster)
        return Edit(None, backup.people, list(roster.people), backup.material)

    refuse_loss(keeper.current().roster)
    try:
        backup = _Backup(ArchiveReader(file), keeper.engine, limits)
    except (Damaged, NewerFormat) as error:
        raise Invalid("bad_archive", f"{error} Nothing was restored.") from None
    return keeper.write(edit)[1]


class _Backup:
    """An archive that has been checked whole. Its crops stay in it until they are stored."""

    def __init__(self, archive: ArchiveReader, engine: Engine, limits: Limits) -> None:
        if archive.size > limits.max_restore_bytes:
            raise TooLarge(
                "archive_too_large",
                f"An archive may unpack to {limits.max_restore_bytes} bytes, and this one to "
                f"{archive.size}.",
            )
        self._archive, self._engine, self._limits = archive, engine, limits
        self._names = archive.people()
        self._read = lru_cache(maxsize=1)(self._read_person)
        self._example: Arrays = {}
        self.people: list[Entry] = []
        self.material: dict[str, Material] = {}
        for person in self._names:
            self._add(person)
        if not Roster().changed(self.people, ()).consistent:
            raise Damaged("The archive holds a label or a face twice.")

    def _add(self, person: str) -> None:
        entry, crops = self._read(person)
        place = f"people/{self._names[person]}"
        try:
            label = valid_label(entry.label)
            metadata = valid_metadata(entry.metadata, self._limits.max_metadata_bytes)
            for crop in crops.values():
                _check_crop(crop)
        except (ServiceError, ModelError) as error:
            raise Damaged(f"{place}: {error}") from None
        if len(entry.faces) > self._limits.max_faces_per_person:
            raise Damaged(f"{place}: A person may have {self._limits.max_faces_per_person} faces.")
        views = self._sent_views(entry) or derive(self._engine, crops.values())
        self._example = self._example or views
        # A new id, since stores and replicas rely on a dropped id never coming back.
        self.people.append(replace(entry, id=str(uuid4()), label=label, metadata=metadata))
        for row, face in enumerate(entry.face_ids):
            self.material[face] = Material(views, row, partial(self._crop, person, face))

    def _sent_views(self, entry: Entry) -> Arrays | None:
        """The archive's own views, if they are like the first person's, which were derived here."""
        views = records.decode_views(self._archive.views(self._names[entry.id]))
        if not views or not views_fit(views, entry, self._engine):
            return None
        alike = _layout(views.arrays) == _layout(self._example)
        sound = alike and all(np.isfinite(rows).all() for rows in views.arrays.values())
        return views.arrays if sound else None

    def _read_person(self, person: str) -> tuple[Entry, dict[str, Crop]]:
        name = self._names[person]
        return records.decode_person(self._archive.record(name), person, f"people/{name}")

    def _crop(self, person: str, face: str) -> Crop:
        return self._read(person)[1][face]


def _check_crop(crop: Crop) -> None:
    """One that cannot be decoded would stop a later change of engine, for every gallery."""
    picture = Picture(crop.image, LONGEST_CROP**2)
    if not crop.image.startswith(b"\xff\xd8") or max(picture.size) > LONGEST_CROP:
        raise BadImage(f"A crop must be a JPEG of at most {LONGEST_CROP} pixels a side.")
    picture.resized(1 / 8)


def _layout(views: Arrays) -> dict[str, object]:
    return {name: (rows.shape[1:], rows.dtype) for name, rows in views.items()}
