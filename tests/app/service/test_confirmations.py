"""A user's answers to the audit: they last, change no score, and go with their subject."""

import io
from pathlib import Path

import pytest

from app.service.errors import Invalid, NotFound
from app.service.opening import open_store
from app.service.results import DifferentPeople
from app.service.service import Service
from app.settings import Settings
from tests.app.service.people import enrol, scores
from tests.engines import engine
from tests.storage.stores import holding

TWINS = [DifferentPeople("Cy", "Twin")]


@pytest.fixture
def engine_name():
    return "deep"


def fill(gallery):
    """Enrol a pair of look-alikes and an odd face of Ada's, and return that face's id."""
    for label, person in ("Ada", 5), ("Bob", 8), ("Cy", 6):
        enrol(gallery, label, person, (1, 2, 3, 4))
    enrol(gallery, "Twin", 6, (5, 6, 7))
    return enrol(gallery, "Ada", 8, [5])[0]


def answer(gallery):
    odd = fill(gallery)
    gallery.confirm_face("Ada", odd)
    gallery.distinguish("Twin", "Cy")
    return odd


def answers(gallery):
    audit = gallery.audit()
    return [face.face_id for face in audit.confirmed], audit.different


def findings(gallery):
    audit = gallery.audit()
    return [face.face_id for face in audit.mislabelled], len(audit.duplicates)


def test_answers_clear_the_audit_and_the_verdict_until_they_are_taken_back(gallery):
    odd = fill(gallery)
    before = scores(gallery)
    assert (findings(gallery), gallery.report().verdict) == (([odd], 1), "needs_attention")
    for _ in "once", "again":
        gallery.confirm_face("Ada", odd)
        gallery.distinguish("Twin", "Cy")
    assert (findings(gallery), gallery.report().concerns) == (([], 0), [])
    assert (answers(gallery), scores(gallery)) == (([odd], TWINS), before)

    gallery.confirm_face("Ada", odd, right=False)
    gallery.distinguish("Cy", "Twin", differ=False)
    assert (findings(gallery), answers(gallery)) == (([odd], 1), ([], []))
    with pytest.raises(NotFound):
        gallery.confirm_face("Bob", odd)
    with pytest.raises(Invalid):
        gallery.distinguish("Cy", "Cy")


def test_answers_survive_a_rename_a_restart_and_a_restore(start, database_url):
    gallery = start(url=database_url).gallery()
    odd = answer(gallery)
    gallery.update_person("Ada", new_label="Lovelace")
    service = start(url=database_url)
    gallery = service.gallery()
    assert answers(gallery) == ([odd], TWINS)
    gallery.restore(io.BytesIO(b"".join(gallery.backup())), replace=True)
    assert (answers(gallery), findings(gallery)) == (([odd], TWINS), ([], 0))
    assert service.store.check() == []


def test_another_replica_sees_them(start, postgres):
    url = postgres.new_database()
    with Service(open_store(None, url), engine("deep"), Settings()) as other:
        assert answers(other.gallery()) == ([], [])
        odd = answer(start(url=url).gallery())
        assert answers(other.gallery()) == ([odd], TWINS)


def test_a_move_or_a_merge_ends_them(gallery):
    odd = answer(gallery)
    gallery.move_face(odd, "Bob")
    gallery.move_face(odd, "Ada")
    gallery.update_person("Twin", new_label="Bob", merge=True)
    assert answers(gallery) == ([], [])


def test_a_deletion_leaves_nothing_of_them_in_any_file(gallery, data):
    odd = answer(gallery)
    assert len(holding(data, b'"distinctions"')) == 2
    gallery.delete_face(odd)
    gallery.delete_person("Twin")
    for trace in odd.encode(), b'"confirmed"', b'"distinctions"':
        assert holding(data, trace) == []


def test_a_look_alike_s_damaged_record_does_not_stop_a_deletion(gallery, data):
    answer(gallery)
    [record] = [path for path in holding(data, b'"label": "Cy"') if path.parent.name == "people"]
    crop = gallery.face_image(gallery.person("Cy").faces[0].face_id)
    record.write_bytes(record.read_bytes().replace(crop, bytes(len(crop))))
    gallery.delete_person("Twin")
    assert (holding(data, b"Twin"), answers(gallery)[1]) == ([], [])


def test_people_s_records_of_format_2_restore(start):
    gallery = start("classic").gallery()
    with (Path(__file__).parent / "format2/answered.zip").open("rb") as archive:
        gallery.restore(archive)
    first = gallery.person("Ada").faces[0].face_id
    assert answers(gallery) == ([first], [DifferentPeople("Ada", "김민준")])
