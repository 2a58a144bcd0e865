import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.service.errors import Conflict, Invalid, NotFound, TooLarge
from storage.errors import GalleryNotFound
from tests.app.service.people import counts, enrol, scores, state, who

AWKWARD = ["[test]", "50%", "A&B", "?", "unknown", "김민준", "Zoë", "a\\b", "'\";--", "x" * 128]


def test_awkward_labels_make_a_full_round_trip(start):
    gallery = start().gallery()
    for person, label in enumerate(AWKWARD, 1):
        enrol(gallery, f"\ufeff {unicodedata.normalize('NFD', label)}\n", person, [1])
    gallery = start().gallery()
    for person, label in enumerate(AWKWARD, 1):
        assert who(gallery, person) == label
        assert gallery.delete_person(unicodedata.normalize("NFD", label)).label == label
    assert counts(gallery) == {}


@pytest.mark.parametrize(
    "label", ["", " ", "\u200b", ".", "..", "a/b", "a\0", "a\nb", "\u202eadA", "\ud800", "x" * 129]
)
def test_labels_that_are_refused(gallery, label):
    with pytest.raises(Invalid):
        gallery.create_person(label)
    with pytest.raises(NotFound):
        gallery.person(label)


def test_case_neither_merges_nor_splits_people_silently(gallery):
    enrol(gallery, "Alice", 1, [1])
    with pytest.raises(Conflict, match="'Alice'"):
        enrol(gallery, "alice", 1, [2])
    with pytest.raises(NotFound, match="'Alice'"):
        gallery.delete_person("alice")
    assert (gallery.find_label("ALICE"), gallery.find_label("Alic")) == ("Alice", None)
    enrol(gallery, "alice", 1, [2], any_case=True)
    gallery.update_person("Alice", new_label="ALICE")
    gallery.create_person("Weiß")
    gallery.create_person("Weiss")
    assert counts(gallery) == {"ALICE": 2, "Weiss": 0, "Weiß": 0}


def test_a_merge_happens_only_when_asked_for(gallery):
    enrol(gallery, "Ada", 5, [1, 2])
    enrol(gallery, "Lovelace", 5, [2, 3])
    gallery.update_person("Ada", metadata={"a": 1, "both": "old"})
    gallery.update_person("Lovelace", metadata={"both": "new"})
    for label, merge in ("Lovelace", False), ("lovelace", True):
        with pytest.raises(Conflict):
            gallery.update_person("Ada", new_label=label, merge=merge)
    merged = gallery.update_person("Ada", new_label="Lovelace", merge=True)
    assert merged.metadata == {"a": 1, "both": "new"}
    assert (counts(gallery), who(gallery, 5)) == ({"Lovelace": 3}, "Lovelace")


def test_a_mislabelled_face_moves_with_its_id_and_picture(gallery):
    enrol(gallery, "Ada", 5)
    [stray] = enrol(gallery, "Ada", 7, [1])
    image = gallery.face_image(stray)
    assert gallery.move_face(stray, "Bob").face_id == stray
    assert (counts(gallery), who(gallery, 7)) == ({"Ada": 3, "Bob": 1}, "Bob")
    assert gallery.face_image(stray) == image


def test_the_last_face_takes_its_person_along_unless_there_is_more_to_keep(gallery):
    a, b, c = (enrol(gallery, label, person, [1])[0] for person, label in enumerate("ABC", 1))
    gallery.update_person("B", metadata={"door": 4})
    assert [face.face_id for face in gallery.delete_faces([a, "no such id", b, a])] == [a, b]
    gallery.delete_face(c, keep_person=True)
    assert (counts(gallery), scores(gallery)) == ({"B": 0, "C": 0}, {})
    for ask in gallery.delete_face, gallery.face_image:
        with pytest.raises(NotFound):
            ask(a)
    assert gallery.delete_everyone() == 2


def test_metadata_is_bounded_json(gallery):
    gallery.create_person("Ada")
    deep = {}
    for _ in range(2000):
        deep = {"a": deep}
    for bad in {"a": float("nan")}, {"a": "\ud800"}, deep, {"a": "x" * 20_000}:
        with pytest.raises((Invalid, TooLarge)):
            gallery.update_person("Ada", metadata=bad)
    gallery.update_person("Ada", metadata={"a": 1})
    gallery.update_person("Ada", metadata={"a": True})
    assert gallery.person("Ada").metadata["a"] is True


def test_any_accepted_metadata_survives_a_restart(start):
    metadata = {"\0": [10**40, -0.0, 1e308, None, "😀\u2028"], "label": {"": []}}
    gallery = start().gallery()
    gallery.create_person("Ada")
    gallery.update_person("Ada", metadata=metadata)
    assert repr(start().gallery().person("Ada").metadata) == repr(metadata)


def test_paging_and_searching(gallery):
    ids = {label: enrol(gallery, label, 1, [1, 2]) for label in ("cyd", "Ada", "bob", "Dee")}
    page = gallery.people(1, 2)
    assert ([person.label for person in page.items], page.total) == (["bob", "cyd"], 4)
    page = gallery.people(1, search="D")
    assert ([person.label for person in page.items], page.total) == (["cyd", "Dee"], 3)
    page = gallery.faces(1, 3)
    assert ([face.face_id for face in page.items], page.total) == ([ids["Ada"][1], *ids["bob"]], 8)
    assert gallery.people(10**30, 10**30).items == gallery.faces(9, 1).items == []


def test_galleries_are_separate(service):
    assert [service.create_gallery("home") for _ in range(2)] == [True, False]
    home = service.gallery("home")
    enrol(home, "Ada", 1)
    assert (who(home, 1), who(service.gallery(), 1)) == ("Ada", None)
    assert [(g.name, g.faces) for g in service.galleries()] == [("default", 0), ("home", 3)]
    service.delete_gallery("home")
    for ask in home.people, lambda: home.create_person("Bob"), lambda: service.gallery("home"):
        with pytest.raises(GalleryNotFound):
            ask()
    service.create_gallery("home")
    assert state(service.gallery("home")) == {}
    with pytest.raises(GalleryNotFound):
        home.people()
    with pytest.raises(Conflict):
        service.delete_gallery("default")
    for name in "", "Home", "../x", ".x", "x\n", "x" * 65:
        with pytest.raises(Invalid):
            service.create_gallery(name)


def test_writers_that_queue_up_share_one_change_and_fail_alone(service, gallery):
    manager = service._manager("default")
    with ThreadPoolExecutor(4) as pool:
        with manager.locked():
            writes = [pool.submit(gallery.create_person, label) for label in "ABCA"]
            while len(manager._waiting) < 4:
                time.sleep(0.001)
        refusals = [write.exception() for write in writes if write.exception()]
    assert [refusal.code for refusal in refusals] == ["label_exists"]
    assert (counts(gallery), gallery.summary().version) == ({"A": 0, "B": 0, "C": 0}, 1)


def test_parallel_requests_give_the_serial_answers(start):
    gallery = start().gallery()
    enrol(gallery, "Ada", 5)

    def client(number):
        enrol(gallery, "Shared", 7, [number % 10 + 1])
        enrol(gallery, f"P{number}", 10 + number, [1])
        assert (who(gallery, 5), who(gallery, 10 + number)) == ("Ada", f"P{number}")
        with pytest.raises(NotFound):
            gallery.delete_person("Nobody")
        if number % 2:
            gallery.delete_person(f"P{number}")
            assert f"P{number}" not in scores(gallery)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(client, range(16)))
    assert counts(gallery) == {"Ada": 3, "Shared": 10} | {f"P{n}": 1 for n in range(0, 16, 2)}
    assert state(gallery) == state(start().gallery())
