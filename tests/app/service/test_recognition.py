from functools import partial

import numpy as np
import pytest
from PIL import Image

from app.service.enrolment import Photo
from app.service.errors import Conflict, Invalid
from model.errors import TooManyFaces, UnsupportedRate, UnusablePhoto
from model.options import DetectOptions
from model.timing import record_stages
from tests.app.service.people import (
    CROPPED,
    analyser,
    counts,
    crop,
    enrol,
    enrol_photos,
    identify,
    who,
)
from tests.faces import encode, group, orl, photo

TRIO = encode(group([(1, 1), (5, 1), (7, 1)]))
BLANK = encode(Image.new("RGB", (200, 200), "grey"))


def test_an_enrolled_person_is_named_with_their_metadata_and_a_stranger_is_not(gallery):
    assert who(gallery, 5) is None
    enrol_photos(gallery, [Photo("Ada", encode(photo(5, number))) for number in (1, 2, 3)])
    gallery.update_person("Ada", metadata={"door": 4})
    result = identify(gallery, encode(group([(5, 4), (7, 1)])))
    ada, stranger = sorted(result.faces, key=lambda face: face.box.x_min)
    assert (ada.label, ada.metadata, ada.reason) == ("Ada", {"door": 4}, None)
    assert (stranger.label, stranger.metadata, stranger.reason) == (None, None, "unknown")
    assert stranger.candidates[0].score < result.threshold <= ada.score
    assert (result.model.version, result.model.people, result.model.faces) == (2, 1, 3)
    assert identify(gallery, BLANK).faces == []


def test_the_same_photo_again_adds_nothing(gallery):
    first, repeat, second = enrol(gallery, "Ada", 1, (1, 1, 2))
    assert first == repeat != second
    again = enrol_photos(gallery, [Photo("Ada", crop(1, 1))], CROPPED)
    assert [(face.face_id, face.duplicate) for face in again.enrolled] == [(first, True)]
    assert (again.model.version, again.model.faces) == (1, 2)


def test_two_faces_of_one_photo_are_not_duplicates(gallery):
    for index in 0, 1, 0:
        enrol_photos(gallery, [Photo("Ada", TRIO)], DetectOptions(face=index))
    assert counts(gallery) == {"Ada": 2}


def test_unusable_photos_are_rejected_with_their_reasons_and_the_rest_enrolled(gallery):
    good = encode(photo(5, 1))
    files = {"good": good, "text": b"hello", "cut": good[:900], "blank": BLANK, "trio": TRIO}
    result = enrol_photos(gallery, [Photo(name, data, name) for name, data in files.items()])
    assert {each.filename: (each.code, len(each.boxes)) for each in result.rejected} == {
        "text": ("bad_image", 0),
        "cut": ("bad_image", 0),
        "blank": ("no_face", 0),
        "trio": ("multiple_faces", 3),
    }
    assert counts(gallery) == {"good": 1}


def test_a_hopeless_face_is_rejected_and_changes_nothing(gallery):
    result = enrol_photos(gallery, [Photo("Ada", encode(orl(1, 1).resize((12, 15))))], CROPPED)
    assert [each.code for each in result.rejected] == ["low_quality"]
    assert (result.model.version, counts(gallery)) == (0, {})


@pytest.mark.parametrize(("label", "error"), [("a/b", Invalid), ("bob", Conflict)])
def test_one_bad_label_refuses_the_whole_request(gallery, label, error):
    with pytest.raises(error):
        enrol_photos(gallery, [Photo("Bob", crop(1, 1)), Photo(label, crop(2, 1))], CROPPED)
    assert counts(gallery) == {}


def test_a_photo_of_someone_else_is_accepted_with_a_warning(gallery):
    enrol(gallery, "Ada", 5)
    photos = [Photo("Ada", crop(5, 4)), Photo("Bob", crop(5, 2)), Photo("Cy", crop(7, 1))]
    enrolled = enrol_photos(gallery, photos, CROPPED).enrolled
    assert [face.resembles for face in enrolled] == [None, "Ada", None]
    assert "'Ada'" in enrolled[1].warning


def test_choosing_a_face(service):
    def boxes(**options):
        return [face.box for face in service.analyser.analyse(TRIO, DetectOptions(**options))]

    everyone = boxes()
    assert len(everyone) == 3
    assert boxes(face="largest") == boxes(face=0) == boxes(limit=1) == everyone[:1]
    assert boxes(face=2) == everyone[2:]
    assert boxes(face="center") == sorted(everyone)[1:2]
    assert boxes(min_confidence=1.1) == []
    for choice, code in [(3, "no_such_face"), ("auto", "multiple_faces")]:
        with pytest.raises(UnusablePhoto) as raised:
            boxes(face=choice)
        assert (raised.value.code, raised.value.boxes) == (code, everyone)


def test_auto_takes_a_clearly_dominant_face_and_only_does_not(service):
    picture = Image.new("RGB", (700, 480), "grey")
    picture.paste(photo(5, 1).resize((420, 480)))
    picture.paste(photo(7, 1).resize((140, 160)), (500, 100))
    assert service.analyser.analyse(encode(picture), DetectOptions(face="auto"))[0].box.x_max < 420
    with pytest.raises(UnusablePhoto, match="2 faces"):
        service.analyser.analyse(encode(picture), DetectOptions(face="only"))


def test_limits(start):
    gallery = start(max_megapixels=1, max_faces_per_photo=2, max_faces_per_person=2).gallery()
    large = encode(Image.new("L", (1001, 1000)))
    files = [large, *(crop(1, number) for number in (1, 2, 3, 1))]
    result = enrol_photos(gallery, [Photo("Ada", data) for data in files], CROPPED)
    assert [each.code for each in result.rejected] == ["image_too_large", "person_full"]
    assert [each.duplicate for each in result.enrolled] == [False, False, True]
    with pytest.raises(TooManyFaces):
        identify(gallery, TRIO)
    enrol(gallery, "Bob", 2, [1])
    with pytest.raises(Conflict, match="may have 2 faces"):
        gallery.update_person("Bob", new_label="Ada", merge=True)
    assert counts(gallery) == {"Ada": 2, "Bob": 1}


def test_verifying_against_a_picture_a_person_and_a_stored_face(gallery):
    ids = enrol(gallery, "Ada", 5)
    ada, stranger = (analyser(gallery).one_face(crop(person, 2), CROPPED) for person in (5, 7))
    for verify, against in [
        (gallery.verify_photo, [ada]),
        (gallery.verify_person, "Ada"),
        (partial(gallery.verify_person, conceal=True), "Ada"),
        (gallery.verify_face, ids[1]),
    ]:
        assert [verify([each], against).match for each in (ada, stranger)] == [True, False]
    assert np.argmax([gallery.verify_face([ada], id).score for id in ids]) == 1
    gallery.create_person("Bob")
    with pytest.raises(Conflict, match="no faces"):
        gallery.verify_person([ada], "Bob")


def test_the_default_rate_is_the_owners_and_an_unsupported_one_stops_the_start(start):
    usual = start().gallery().report().threshold
    gallery = start(false_match_rate=0.1).gallery()
    assert identify(gallery, BLANK).threshold == gallery.report().threshold < usual
    with pytest.raises(UnsupportedRate):
        start(false_match_rate=1e-15)


def test_the_audit_speaks_in_labels_and_face_ids(gallery):
    for person in range(2, 10):
        enrol(gallery, f"P{person}", person, range(1, 6))
    [stray] = enrol(gallery, "P2", 7, [6])
    enrol(gallery, "Twin", 5, range(6, 11))
    findings = gallery.audit()
    found = [(each.face_id, each.label, each.resembles) for each in findings.mislabelled]
    assert (stray, "P2", "P7") in found
    assert {"P5", "Twin"} in [{each.label, each.other} for each in findings.duplicates]


def test_time_is_recorded_by_stage(gallery):
    with record_stages() as seconds:
        enrol(gallery, "Ada", 1)
    assert set(seconds) == {"find", "match", "store", "retrain"}
