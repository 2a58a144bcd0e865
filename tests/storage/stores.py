"""Both kinds of store as fixtures, and made-up people to put in them."""

import hashlib
from contextlib import ExitStack
from uuid import uuid4

import numpy as np
import pytest

from app.service.opening import open_store
from storage.records import Crop, FaceRecord, PersonRecord, Views, decode_person
from storage.store import Change, Put


@pytest.fixture
def reopen(database_url, tmp_path):
    """Opens the same store again at each call, as a restart would."""
    with ExitStack() as stack:

        def reopen():
            stack.close()
            store = open_store(tmp_path / "data", database_url)
            stack.callback(store.close)
            return store

        yield reopen


def someone(label, faces=("a",), id=None):
    """The crop and the views of a face are bytes that a search of the files can find."""
    entries = [
        FaceRecord(str(uuid4()), hashlib.sha256(f.encode()).hexdigest(), (0, 0, 9, 9))
        for f in faces
    ]
    entry = PersonRecord(id or str(uuid4()), label, {"team": "Ünï\0"}, tuple(entries))
    crops = {
        face.id: Crop(f"crop {label} {name}\0".encode(), np.ones((5, 2), np.float32), "eyes", False)
        for face, name in zip(entries, faces, strict=True)
    }
    rows = np.array([list(f"view {label} {name}".encode().ljust(30)) for name in faces], np.uint8)
    return Put(entry, crops, Views("engine", entry.face_ids, {"texture": rows.reshape(-1, 5, 6)}))


def commit(store, *put, gallery="g", **more):
    stored = store.gallery(gallery)
    with stored.locked():
        return stored.commit(Change(list(put), **more))


def contents(store, gallery="g"):
    """The crops of each label, read back in full."""
    found, records = {}, store.gallery(gallery)
    for entry, _ in records.changes(None).put:
        stored, crops = decode_person(records.read(entry.id), entry.id, "a record")
        assert stored == entry
        found[entry.label] = [crop.image for crop in crops.values()]
    return found


def holding(folder, needle):
    """The files under a folder that hold these bytes."""
    return [path for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]
