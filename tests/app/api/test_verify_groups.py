"""/verify looks for a portrait's person in a group, or on an ID card."""

import pytest
from PIL import Image

from tests.faces import encode, group, photo

ADA, STRANGER = encode(photo(3, 4)), encode(photo(27, 1))
GROUP = encode(group([(7, 1), (3, 1), (12, 1)]))


@pytest.fixture
def verify(camera_server):
    def verify(image, client=camera_server.http, params=None, **against):
        return client.post("/verify", params=params, files={"image": image, **against}).json()

    return verify


def place(box):
    return box["x_min"] // photo(3, 1).width


def test_the_group_may_be_on_either_side(verify):
    one, other = verify(ADA, other=GROUP), verify(GROUP, other=ADA)
    assert (one["match"], place(one["box"]), place(one["other_box"])) == (True, 0, 1)
    assert (other["match"], place(other["box"]), place(other["other_box"])) == (True, 1, 0)
    assert not verify(STRANGER, other=GROUP)["match"]


def test_a_card_with_a_ghost_portrait(verify):
    card = Image.new("RGB", (800, 400), "white")
    card.paste(photo(3, 1), (20, 40))
    card.paste(photo(3, 1).resize((210, 240)).point(lambda level: 80 + level * 2 // 3), (560, 80))
    assert verify(ADA, other=encode(card))["match"]
    assert not verify(STRANGER, other=encode(card))["match"]


@pytest.mark.parametrize("against", [{"other": ADA}, {"label": b"Ada"}], ids=["photo", "label"])
def test_a_card_in_a_strangers_hand_does_not_stand_in_for_them(verify, against):
    selfie = Image.new("RGB", (840, 640), "grey")
    selfie.paste(photo(27, 1).resize((560, 640)))
    selfie.paste(photo(3, 1), (560, 300))
    assert not verify(encode(selfie), **against)["match"]
    assert verify(encode(selfie), params={"face": 1}, **against)["match"]


@pytest.mark.parametrize("against", [{"other": ADA}, {"label": b"Ada"}], ids=["photo", "label"])
def test_the_faces_share_the_rate(verify, against):
    three = verify(GROUP, params={"false_match_rate": 0.003}, **against)
    one = verify(ADA, params={"false_match_rate": 0.001}, **against)
    assert (three["match"], place(three["box"])) == (True, 1)
    assert three["threshold"] == pytest.approx(one["threshold"])


def test_a_kiosk_cannot_tell_from_the_box_who_is_enrolled(verify, camera_server):
    key = camera_server.http.post("/keys", json={"role": "identify"}).json()["key"]
    kiosk = camera_server.client(key)
    assert verify(GROUP, kiosk, label=b"Grace") == verify(GROUP, kiosk, label=b"Nobody")


def test_an_error_says_which_photo_it_means(verify):
    blank = encode(Image.new("RGB", (200, 200)))
    for error, code, name in [
        (verify(ADA, other=blank), "no_face", "other"),
        (verify(b"no image", other=ADA), "bad_image", "image"),
        (verify(GROUP, other=GROUP), "multiple_faces", "image"),
    ]:
        assert (error["code"], error["photo"]) == (code, name)
        assert error["message"].startswith(f"`{name}`")
    assert verify(GROUP, other=GROUP, params={"face": 2})["match"]
    assert "must be auto, largest" in verify(ADA, other=ADA, params={"face": "x"})["message"]
