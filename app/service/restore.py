"""Checks a backup whole, and loads it into a gallery."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO
from uuid import uuid4

import numpy as np

from app.resources import MEGABYTE
from app.service.errors import Conflict, Invalid, ServiceError, TooLarge
from app.service.labels import valid_metadata, valid_spelling
from app.service.state.directory import PeopleDirectory
from app.service.state.edits import Edit, FaceData
from app.service.state.loader import derive, views_fit
from app.settings import Settings
from model.engine import Engine
from model.errors import BadImage, ModelError
from model.imaging.picture import Picture
from model.options import PictureLimits
from storage import records
from storage.archive import ArchiveReader
from storage.errors import Damaged, NewerFormat
from storage.label_key import label_key
from storage.npz import Arrays
from storage.records import Crop, PersonRecord

MAX_CROP_SIDE = 1024
MAX_DIRECTORY_BYTES = 16 * 2**20
"""Bytes for an archive's list of members: some 130,000 people. A raised size limit raises it."""


def prepare(
    file: IO[bytes], directory: PeopleDirectory, engine: Engine, overwrite: bool, settings: Settings
) -> Callable[[PeopleDirectory], Edit[None]]:
    """Check an archive whole, and return the edit that loads it."""

    def refuse_loss(directory: PeopleDirectory) -> None:
        if directory.people and not overwrite:
            raise Conflict(
                "gallery_not_empty",
                "The gallery is not empty. Restore into an empty one, or send replace=true, which "
                "erases its people and brings back anyone who was erased since the backup.",
            )

    def edit(directory: PeopleDirectory) -> Edit[None]:
        refuse_loss(directory)
        return Edit(None, backup.people, list(directory.people), backup.face_data)

    refuse_loss(directory)
    largest_directory = max(MAX_DIRECTORY_BYTES, settings.max_restore_mb * MEGABYTE // 512)
    try:
        backup = _CheckedArchive(ArchiveReader(file, largest_directory), engine, settings)
    except (Damaged, NewerFormat) as error:
        raise Invalid("bad_archive", f"{error} Nothing was restored.") from None
    return edit


class _CheckedArchive:
    """An archive that has been checked whole. Its crops stay in it until they are stored."""

    def __init__(self, archive: ArchiveReader, engine: Engine, settings: Settings) -> None:
        if archive.size > settings.max_restore_mb * MEGABYTE:
            raise TooLarge(
                "archive_too_large",
                f"An archive may unpack to {settings.max_restore_mb} MB, and this one to "
                f"{archive.size / MEGABYTE:.0f}.",
            )
        self._archive, self._engine, self._settings = archive, engine, settings
        self._names = archive.people()
        self._read = lru_cache(maxsize=1)(self._read_person)
        self._example: Arrays = {}
        self.people: list[PersonRecord] = []
        self.face_data: dict[str, FaceData] = {}
        self._check()  # before anyone is loaded, so that a fault at the end costs no memory
        for person in self._names:
            self._add(person)

    def _check(self) -> None:
        """Check each person in turn, keeping only what tells whether one comes twice."""
        labels: set[str] = set()
        faces: set[str] = set()
        settings = self._settings
        for person, name in self._names.items():
            try:
                entry = self._archive.check_record(
                    person,
                    name,
                    settings.max_faces_per_person,
                    settings.max_metadata_bytes,
                    partial(_check_crop, f"people/{name}"),
                )
                label = label_key(self._normalised(entry).label)
            except ServiceError as error:
                raise Damaged(f"people/{name}: {error}") from None
            if label in labels or not faces.isdisjoint(entry.face_ids):
                raise Damaged("The archive holds a label or a face twice.")
            labels.add(label)
            faces.update(entry.face_ids)

    def _normalised(self, entry: PersonRecord) -> PersonRecord:
        metadata = valid_metadata(entry.metadata, self._settings.max_metadata_bytes)
        entry = entry.with_only(set(entry.face_ids))  # which drops a confirmation of any other
        return replace(entry, label=valid_spelling(entry.label), metadata=metadata)

    def _add(self, person: str) -> None:
        entry, crops = self._read(person)
        views = self._sent_views(entry) or derive(self._engine, crops.values())
        self._example = self._example or views
        # A new id, since stores and replicas rely on a dropped id never coming back.
        self.people.append(replace(self._normalised(entry), id=str(uuid4())))
        for row, face in enumerate(entry.face_ids):
            self.face_data[face] = FaceData(views, row, partial(self._crop, person, face))

    def _sent_views(self, entry: PersonRecord) -> Arrays | None:
        """The archive's own views, if they are like the first person's, which were derived here."""
        views = self._archive.views(self._names[entry.id], len(entry.faces), self._example)
        if not views or not views_fit(views, entry, self._engine):
            return None
        alike = _layout(views.arrays) == _layout(self._example)
        sound = alike and all(np.isfinite(rows).all() for rows in views.arrays.values())
        return views.arrays if sound else None

    def _read_person(self, person: str) -> tuple[PersonRecord, dict[str, Crop]]:
        name = self._names[person]
        return records.decode_person(self._archive.record(name), person, f"people/{name}")

    def _crop(self, person: str, face: str) -> Crop:
        return self._read(person)[1][face]


def _check_crop(place: str, image: bytes) -> None:
    """Refuse a crop that cannot be decoded, since it would stop a later change of engine."""
    try:
        # The format comes first, since `Picture` may decode any other to learn its size.
        picture = (
            Picture(image, PictureLimits(megapixels=2)) if image.startswith(b"\xff\xd8") else None
        )
        if picture is None or max(picture.size) > MAX_CROP_SIDE:
            raise BadImage(f"A crop must be a JPEG of at most {MAX_CROP_SIDE} pixels a side.")
        picture.resized(1 / 8)
    except ModelError as error:
        raise Damaged(f"{place}: {error}") from None


def _layout(views: Arrays) -> dict[str, object]:
    return {name: (rows.shape[1:], rows.dtype) for name, rows in views.items()}
