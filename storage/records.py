"""Defines what is stored, and converts it to npz and back. `place` names a record in errors."""

import json
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import StringConstraints, TypeAdapter

from storage import npz
from storage.errors import Damaged

PERSON_FORMAT = 2
"""The format of a person's record that holds answers to the audit. Others keep `npz.FORMAT`."""
MAX_DISTINCTIONS = 50  # they must fit in the slack that a backup allows a record's header

Uuid = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]


@dataclass(frozen=True, slots=True)
class FaceRecord:
    """A stored face. `photo` is the SHA-256 of the file it came from, and `box` its place there."""

    id: Uuid
    photo: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    box: tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class PersonRecord:
    """A person without their pictures."""

    id: Uuid
    label: str
    metadata: dict[str, Any]
    faces: tuple[FaceRecord, ...]
    confirmed: tuple[Uuid, ...] = ()
    """The ids of the faces that a user has said are really theirs."""
    distinctions: tuple[Uuid, ...] = ()
    """Random ids, each shared with one look-alike who a user has said is somebody else."""

    @property
    def face_ids(self) -> list[str]:
        return [face.id for face in self.faces]

    def with_only(self, face_ids: Container[str]) -> "PersonRecord":
        """Return the same person with only these of their faces."""
        return replace(
            self,
            faces=tuple(face for face in self.faces if face.id in face_ids),
            confirmed=tuple(face for face in self.confirmed if face in face_ids),
        )


class Crop(NamedTuple):
    """A JPEG of a face, with float32 landmarks of shape (5, 2) or (0, 2) in its own pixels."""

    image: bytes
    landmarks: NDArray[np.float32]
    detector: str
    """The name of the detector that placed the landmarks. It is stored as `finder`."""
    whole: bool
    """Whether the whole picture was taken as the face, with no detection."""


class Views(NamedTuple):
    """What one engine derived from a person's crops. Each array has a row for each face."""

    fingerprint: str
    faces: list[str]
    arrays: npz.Arrays


class Checkpoint(NamedTuple):
    """A trained model. `digest` stands for the engine and faces that it was trained on."""

    digest: str
    arrays: npz.Arrays


def encode_person(entry: PersonRecord, crops: Mapping[str, Crop], sequence: int) -> bytes:
    details = {
        face: {"landmarks": crop.landmarks.tolist(), "finder": crop.detector, "whole": crop.whole}
        for face, crop in crops.items()
    }
    person = _person_adapter().dump_python(entry, exclude_defaults=True)
    version = PERSON_FORMAT if entry.confirmed or entry.distinctions else npz.FORMAT
    images = {face: np.frombuffer(crop.image, np.uint8) for face, crop in crops.items()}
    header = {"format": version, "sequence": sequence, "person": person, "crops": details}
    return npz.encode(header, images)


def decode_entry(source: npz.Source, person: str, place: str) -> tuple[PersonRecord, int]:
    """Read a person without their crops, and the number of the change that wrote the record."""
    with npz.reading(source, place, PERSON_FORMAT) as record:
        entry = _person_adapter().validate_python(record.header["person"])
        if entry.id != person:
            raise Damaged(f"{place} is damaged (it holds another id than its name).")
        return entry, int(record.header["sequence"])


def decode_crops(data: bytes, faces: Iterable[str], place: str) -> dict[str, Crop]:
    """Read the crops of these faces, skipping any that the record does not list."""
    with npz.reading(data, place, PERSON_FORMAT) as record:
        listed = record.header["crops"]
        return {face: _read_crop(record, face, place) for face in faces if face in listed}


def readable_crops(data: bytes | None, faces: Iterable[str]) -> dict[str, Crop]:
    """Read those crops of these faces that have survived in a damaged or missing record."""
    crops = {}
    with suppress(Damaged), npz.reading(data or b"", "", PERSON_FORMAT) as record:
        for face in faces:
            with suppress(Damaged):
                crops[face] = _read_crop(record, face, "")
    return crops


def decode_person(data: bytes, person: str, place: str) -> tuple[PersonRecord, dict[str, Crop]]:
    """Read a whole record, checking every byte of it."""
    entry, _ = decode_entry(data, person, place)
    crops = decode_crops(data, entry.face_ids, place)
    if len(crops) != len(entry.faces):
        raise Damaged(f"{place} is damaged (its faces and crops differ).")
    return entry, crops


def label_marker(label: str) -> bytes:
    """Return the bytes that show a record to have this label, even if it is damaged."""
    return f'"label": {json.dumps(label, ensure_ascii=False)}'.encode()


def encode_views(views: Views) -> bytes:
    header = {"fingerprint": views.fingerprint, "faces": views.faces, "arrays": list(views.arrays)}
    return npz.encode(header, views.arrays)


def decode_views(data: bytes | None, only: str | None = None) -> Views | None:
    """Read views, or return None if they are missing or damaged: they can be derived again.

    `only` names the one view to read, if not all are wanted.
    """
    with suppress(Damaged), npz.reading(data or b"", "A record of views") as record:
        arrays = _arrays(record, only)
        views = Views(record.header["fingerprint"], record.header["faces"], arrays)
        if all(len(array) == len(views.faces) for array in views.arrays.values()):
            return views
    return None


def encode_checkpoint(checkpoint: Checkpoint) -> bytes:
    header = {"digest": checkpoint.digest, "arrays": list(checkpoint.arrays)}
    return npz.encode(header, checkpoint.arrays)


def decode_checkpoint(data: bytes | None) -> Checkpoint | None:
    """Read a trained model, or return None if it is missing or damaged."""
    with suppress(Damaged), npz.reading(data or b"", "model.npz") as record:
        return Checkpoint(record.header["digest"], _arrays(record))
    return None


def _arrays(record: npz.Reader, only: str | None = None) -> npz.Arrays:
    # By the header's list, because damage can make a member vanish from the zip's own.
    return {name: record.array(name) for name in record.header["arrays"] if only in (None, name)}


def _read_crop(record: npz.Reader, face: str, place: str) -> Crop:
    try:
        return _crop(record.array(face).tobytes(), **record.header["crops"][face])
    except MemoryError:
        raise
    except Exception:  # a bad zip raises any of a dozen types
        raise Damaged(f"{place} is damaged (the crop of the face {face} cannot be read).") from None


def _crop(image: bytes, landmarks: list[list[float]], finder: str, whole: bool) -> Crop:
    points = np.array(landmarks, np.float64).reshape(-1, 2)
    if len(points) not in (0, 5) or not (np.abs(points) < 2**16).all():
        raise ValueError("impossible landmarks")
    return Crop(image, points.astype(np.float32), str(finder), bool(whole))


@cache
def _person_adapter() -> TypeAdapter[PersonRecord]:
    return TypeAdapter(PersonRecord)
