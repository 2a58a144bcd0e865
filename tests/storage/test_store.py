"""The contract that both stores keep."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from storage.errors import GalleryNotFound
from storage.records import decode_person
from storage.store import Change
from tests.storage.stores import commit, contents, someone


@pytest.fixture
def store(reopen):
    store = reopen()
    assert store.create_gallery("g")
    return store


def test_a_person_reads_back_exactly_after_a_restart(store, reopen):
    ada = someone("Ada 에이다", "ab")
    commit(store, ada)
    store = reopen()
    [(entry, views)] = store.gallery("g").changes(None).put
    assert entry == ada.entry
    assert views[:2] == ada.views[:2]
    np.testing.assert_array_equal(views.arrays["texture"], ada.views.arrays["texture"])
    np.testing.assert_equal(store.gallery("g").read_views(entry.id).arrays, views.arrays)
    assert store.gallery("g").changes(None, only="embedding").put[0][1].arrays == {}
    _, crops = decode_person(store.gallery("g").read(entry.id), entry.id, "Ada's record")
    np.testing.assert_equal(crops, ada.crops)


def test_every_change_has_the_next_number_and_it_survives_restarts(store, reopen):
    ada, bob = someone("Ada"), someone("Bob")
    changes = [Change([ada]), Change([bob]), Change(drop=[bob.entry.id]), Change([ada])]
    for number, change in enumerate([*changes, Change(drop=[ada.entry.id])], 1):
        with store.gallery("g").locked():
            assert store.gallery("g").commit(change).sequence == number
        store = reopen()
        assert store.gallery("g").head().sequence == number
    assert contents(store) == {}
    assert store.gallery("g").read(ada.entry.id) is None


def test_changes_lead_from_any_earlier_head_to_the_present(store):
    ada, bob, cy = someone("Ada"), someone("Bob"), someone("Cy")
    then = commit(store, ada, bob)
    now = commit(store, cy, drop=[ada.entry.id])
    changes = store.gallery("g").changes(then)
    known = set() if changes.complete else {ada.entry.id, bob.entry.id}
    known = known - set(changes.drop) | {entry.id for entry, _ in changes.put}
    assert (changes.head, known) == (now, {bob.entry.id, cy.entry.id})
    nothing = store.gallery("g").changes(now)
    assert (nothing.complete, nothing.put, nothing.drop) == (False, [], [])


def test_a_change_that_fails_part_way_is_absent(store):
    def people():
        yield someone("Ada")
        raise KeyError

    with pytest.raises(KeyError), store.gallery("g").locked():
        store.gallery("g").commit(Change(people()))
    assert (store.gallery("g").head().sequence, contents(store)) == (0, {})


def test_a_gallery_made_again_is_another_gallery(store, reopen):
    store.create_gallery("other")
    commit(store, someone("Bob"), gallery="other")
    old = commit(store, someone("Ada"))
    assert not store.create_gallery("g")
    deleted = store.gallery("g")
    store.delete_gallery("g")
    assert list(store.galleries()) == ["other"]
    store.create_gallery("g")
    assert commit(store, someone("Cy")) != old
    assert store.gallery("g").changes(old).complete
    for ask in deleted.head, lambda: deleted.changes(None), deleted.locked().__enter__:
        with pytest.raises(GalleryNotFound):
            ask()
    store = reopen()
    assert (list(contents(store)), list(contents(store, "other"))) == (["Cy"], ["Bob"])


@pytest.mark.parametrize("name", ["missing", "../galleries/g", "", "g\0"])
def test_an_unknown_gallery_is_not_found(store, name):
    for ask in store.gallery, store.delete_gallery, lambda name: commit(store, gallery=name):
        with pytest.raises(GalleryNotFound):
            ask(name)


def test_the_lock_keeps_writers_apart(store):
    def write(number):
        with store.gallery("g").locked() as head:
            return head.sequence, store.gallery("g").commit(Change([someone(str(number))])).sequence

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(write, range(12))) == [(n, n + 1) for n in range(12)]


def test_an_erasure_removes_the_checkpoint_and_a_late_one_cannot_bring_it_back(store):
    ada = someone("Ada")
    before = commit(store, ada)
    store.gallery("g").save_checkpoint(b"sums with Ada", before)
    assert store.gallery("g").checkpoint() == b"sums with Ada"
    commit(store, drop=[ada.entry.id], erases=True)
    store.gallery("g").save_checkpoint(b"sums with Ada", before)
    assert store.gallery("g").checkpoint() is None


def test_late_views_cannot_bring_back_an_erased_face(store):
    ada = someone("Ada", "ab")
    before = commit(store, ada)
    store.gallery("g").save_views(ada.entry.id, ada.views._replace(fingerprint="new"), before)
    assert store.gallery("g").changes(None).put[0][1].fingerprint == "new"
    less = someone("Ada", "a", ada.entry.id)
    commit(store, less, erases=True)
    store.gallery("g").save_views(ada.entry.id, ada.views, before)
    assert store.gallery("g").changes(None).put[0][1].faces == less.entry.face_ids


def test_service_wide_records(store, reopen):
    store.put_record("keys", "one", {"hash": "1"})
    store.put_record("keys", "two", {"hash": "2"})
    store.put_record("keys", "two", {"hash": "3"})
    store.put_record("other", "one", {})
    assert [store.delete_record("keys", name) for name in ("one", "one", "\0")] == [1, 0, 0]
    store.replace_record("keys", "one", {"hash": "too late"})
    store = reopen()
    assert (store.records("keys"), store.records("other")) == ({"two": {"hash": "3"}}, {"one": {}})


def test_a_sound_store_checks_clean(store):
    ada = someone("Ada")
    commit(store, ada, someone("Bob"), someone("Nobody", ""))
    commit(store, drop=[ada.entry.id])
    assert store.check() == []
