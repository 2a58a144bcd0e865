"""A forged archive is refused in little memory, and the largest real ones still restore."""

import io
import json
import re
import zipfile
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image

from storage import records
from storage.archive import ArchiveReader
from storage.records import Crop, FaceRecord, PersonRecord
from tests.faces import encode, orl
from tests.server import Server, enrol

MB = 2**20
ALLOWED_MB = 40
FINDER = "cascade"  # the server's own, so that it need not look for landmarks again
FACE = encode(orl(1, 1))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def person(label="Ada", images=(FACE,), metadata=None):
    """A person's id and record."""
    faces = tuple(FaceRecord(str(uuid4()), f"{n:064x}", (0, 0, 9, 9)) for n in range(len(images)))
    crops = {
        face.id: Crop(image, np.empty((0, 2), np.float32), FINDER, True)
        for face, image in zip(faces, images, strict=True)
    }
    entry = PersonRecord(str(uuid4()), label, metadata or {}, faces)
    return entry.id, records.encode_person(entry, crops, 1)


def backup_of(*people):
    """The members of a backup that has no views."""
    names = {id: f"{number}.npz" for number, (id, _) in enumerate(people, start=1)}
    manifest = json.dumps({"format": 1, "version": 1, "people": names})
    return {f"people/{names[id]}": record for id, record in people} | {"manifest.json": manifest}


def tiny_values(size):
    """JSON that takes 25 times its size once parsed."""
    return b"[" + b"[]," * (size // 3) + b"[]]"


def as_header(text):
    file = io.BytesIO()
    np.save(file, np.frombuffer(text, np.uint8))
    return {"header.npy": file.getvalue()}


def empty_files(count):
    return dict.fromkeys(map(str, range(count)), b"")


def with_record(change):
    """A backup of one person, whose record's members are changed."""
    id, record = person()
    return backup_of((id, zipped(change(unzipped(record)), zipfile.ZIP_STORED)))


def padded_record():
    id, record = person()
    return backup_of((id, bytes(80 * MB) + record))


def bad_last_person():
    metadata = {"x": [[]] * 5000}
    return backup_of(*(person(f"P{n}", (), metadata) for n in range(150)), person("a/b"))


def long_names():
    return {f"{number:060000}": b"" for number in range(600)}


FORGED = {
    # First, because it could hide in small pieces of memory that the others have freed.
    "many members": lambda: empty_files(100_000),
    "record of zeros": lambda: backup_of((str(uuid4()), bytes(255 * MB))),
    "record after zeros": padded_record,
    "manifest of zeros": lambda: {"manifest.json": bytes(80 * MB)},
    "manifest of tiny values": lambda: {"manifest.json": tiny_values(4 * MB)},
    "header of tiny values": lambda: with_record(lambda old: old | as_header(tiny_values(4 * MB))),
    "huge crop": lambda: backup_of(person(images=[bytes(60 * MB)])),
    "bad last crop": lambda: backup_of(person(images=[FACE + bytes(MB // 8)] * 400 + [b"bad"])),
    "bad last person": bad_last_person,
    "many arrays": lambda: with_record(lambda old: old | empty_files(100_000)),
    "huge directory": long_names,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("restore") / "data", engine="paper") as server:
        restore(server, zipped(backup_of(person())))[0].raise_for_status()  # loads what is lazy
        yield server


def restore(server, archive):
    """The answer, and by how many MB the server's memory rose at its peak."""
    process = Path(f"/proc/{server.process.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024

    (process / "clear_refs").write_text("5")  # starts the peak again from the present use
    before = peak()
    return server.http.post("/restore?replace=true", content=archive), peak() - before


@pytest.mark.parametrize("kind", FORGED)
def test_a_forged_archive_is_refused_in_little_memory(server, kind):
    before = server.http.get("/people").json()
    answer, rise = restore(server, zipped(FORGED[kind]()))
    assert (answer.status_code, answer.json()["code"]) == (422, "bad_archive")
    assert rise < ALLOWED_MB
    assert server.http.get("/people").json() == before


@pytest.mark.parametrize(
    "views",
    [lambda: bytes(80 * MB), lambda: zipped(as_header(tiny_values(4 * MB)), zipfile.ZIP_STORED)],
    ids=["zeros", "tiny values"],
)
def test_oversized_views_are_derived_again_unread(server, views):
    members = backup_of(person("Ada"), person("Bob")) | {"views/2.npz": views()}
    answer, rise = restore(server, zipped(members))
    assert (answer.json()["faces"], rise < ALLOWED_MB) == (2, True)


def test_a_person_at_every_limit_restores_after_being_zipped_again(server):
    # The crop that takes the most bytes, and the metadata that grows most when it is stored.
    noise = np.random.default_rng(0).integers(0, 2, (256, 256, 3), np.uint8) * 255
    largest = encode(Image.fromarray(noise), quality=97)
    metadata = {"x": [0] * 8188}
    full = person("Full", [largest] * 30 + [FACE] * 970, metadata)
    restore(server, zipped(backup_of(person(), full)))[0].raise_for_status()
    enrol(server.http, "Bob", encode(orl(2, 1)), detect=False).raise_for_status()
    before = server.http.get("/people/Full").json()

    members = unzipped(server.http.get("/backup").content)
    answer, _ = restore(server, zipped({"people/": b"", **dict(sorted(members.items()))}))
    assert answer.json()["faces"] == 1002
    assert server.http.get("/people/Full").json() == before
    assert server.http.get(f"/faces/{before['faces'][0]['face_id']}/image").content == largest


def test_a_backup_that_is_all_small_records_is_not_taken_for_a_forgery():
    members = backup_of(*(person(str(number), ()) for number in range(5000)))
    assert len(ArchiveReader(io.BytesIO(zipped(members))).people()) == 5000
