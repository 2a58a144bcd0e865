import io
import itertools
import json
import os
import shutil
import stat
from contextlib import closing, suppress

import numpy as np
import pytest

from storage import npz
from storage.errors import Damaged, DiskFailure, InUse, NewerFormat
from storage.files.store import FileStore
from storage.records import decode_person, encode_person
from tests.storage.faults import Crash, failing
from tests.storage.stores import commit, contents, holding, someone

ADA, BOB = someone("Ada", "ab"), someone("Bob")


@pytest.fixture
def data(tmp_path):
    with closing(FileStore(tmp_path / "data")) as store:
        store.create_gallery("g")
        store.put_record("keys", "one", {})
        store.gallery("g").save_checkpoint(b"model", commit(store, ADA, BOB))
    return tmp_path / "data"


def file_of(data, person):
    return data / f"galleries/g/people/{person.entry.id}.npz"


def test_a_second_owner_is_refused_until_the_first_leaves(data):
    with closing(FileStore(data)), pytest.raises(InUse, match="Another facecca process"):
        FileStore(data)
    FileStore(data).close()


def test_everything_is_private_to_the_owner(data):
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [data, *data.rglob("*")]}
    assert modes == {0o600, 0o700}


def test_plain_numpy_reads_a_person(data):
    with np.load(file_of(data, BOB), allow_pickle=False) as file:
        header = json.loads(file["header"].tobytes())
        assert (header["format"], header["person"]["label"]) == (1, "Bob")
        assert file[header["person"]["faces"][0]["id"]].tobytes() == b"crop Bob a\0"


def test_a_record_is_synced_before_it_counts_and_its_folder_after(data):
    with closing(FileStore(data)) as store:
        store.gallery("g").head()
        with failing(99, "crash") as steps:
            commit(store, someone("Cy"))
    record = manifest = ["write", "fsync", "replace", "fsync"]
    assert steps == [*record, *manifest, "write", "replace"]


def test_no_flipped_byte_or_cut_gives_a_wrong_record():
    record = encode_person(ADA.entry, ADA.crops, 1)
    flipped = (record[:i] + bytes([record[i] ^ 0x10]) + record[i + 1 :] for i in range(len(record)))
    for spoiled in [*flipped, *(record[:length] for length in range(0, len(record), 7))]:
        try:
            entry, crops = decode_person(spoiled, ADA.entry.id, "a record")
        except Damaged:
            continue
        assert entry == ADA.entry
        np.testing.assert_equal(crops, ADA.crops)


def test_a_pickle_is_never_loaded():
    buffer = io.BytesIO()
    np.savez(buffer, header=np.array([print], object))
    with pytest.raises(Damaged), npz.reading(buffer.getvalue(), "a record"):
        pass


@pytest.mark.parametrize("name", ["service.npz", "galleries/g/gallery.npz", "a person"])
def test_a_damaged_file_is_named_kept_and_set_aside_only_on_request(data, name):
    path = file_of(data, ADA) if name == "a person" else data / name
    os.truncate(path, 100)
    spoiled = path.read_bytes()
    with closing(FileStore(data)) as store:
        with pytest.raises(Damaged, match=f"(?s){path.name}.*facecca check"):
            contents(store)
        [found] = store.check()
        assert (name if "." in name else path.name) in found.problem
        assert path.read_bytes() == spoiled
        [found] = store.check(set_aside=True)
        [kept] = data.rglob("damaged/*")
        assert (str(kept) in found.repair, kept.read_bytes()) == (True, spoiled)
        assert store.check() == []
        assert set(contents(store)) == ({"Bob"} if name == "a person" else {"Ada", "Bob"})


def test_erasing_a_label_erases_its_set_aside_file_and_no_other(data):
    for person in ADA, BOB:
        path = file_of(data, person)
        path.write_bytes(path.read_bytes()[:-30])
    with closing(FileStore(data)) as store:
        assert len(store.check(set_aside=True)) == 2
        again = someone("Ada")
        commit(store, again)
        commit(store, drop=[again.entry.id], erases=True, erased_labels=["Ada"])
    assert holding(data, b"Ada") == []
    assert [path.parent.name for path in holding(data, b"Bob")] == ["damaged"]


def test_a_newer_format_is_refused_and_never_set_aside(data, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(npz, "FORMAT", 3)
        file_of(data, ADA).write_bytes(encode_person(ADA.entry, ADA.crops, 1))
    with closing(FileStore(data)) as store:
        for ask in lambda: contents(store), lambda: store.check(set_aside=True):
            with pytest.raises(NewerFormat, match="format 3"):
                ask()


def test_stray_files_are_passed_over_but_a_copied_person_is_not(data):
    for stray in "galleries/.DS_Store", f"galleries/g/people/._{ADA.entry.id}.npz":
        (data / stray).write_bytes(b"stray")
    with closing(FileStore(data)) as store:
        assert set(contents(store)) == {"Ada", "Bob"}
    shutil.copy(file_of(data, ADA), data / "galleries/g/people/copy.npz")
    with closing(FileStore(data)) as store, pytest.raises(Damaged, match=r"copy\.npz"):
        contents(store)


@pytest.mark.parametrize("fault", ["crash", "broken"])
def test_an_interrupted_repair_loses_no_readable_face(data, tmp_path, fault):
    record = file_of(data, ADA)
    record.write_bytes(record.read_bytes().replace(b"crop Ada a", b"crop Ada ?"))
    for step in itertools.count():
        copy = shutil.copytree(data, tmp_path / str(step))
        with (
            closing(FileStore(copy)) as store,
            suppress(Crash, DiskFailure),
            failing(step, fault) as steps,
        ):
            store.check(set_aside=True)
        with closing(FileStore(copy)) as store:
            store.check(set_aside=True)
            assert contents(store).get("Ada") == [b"crop Ada b\0"], steps
        assert holding(copy / "galleries/g/damaged", b"crop Ada ?")
        if len(steps) <= step:
            break
