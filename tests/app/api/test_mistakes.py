"""Enrolment points out likely mistakes, and GET /model says whether the gallery is sound."""

import pytest
from PIL import Image

from tests.engines import models
from tests.faces import encode, photo
from tests.server import Server, enrol

PEOPLE = {"Ada": 3, "Bob": 7, "Cy": 12, "Di": 14}


def shot(person, number):
    return encode(photo(person, number))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("deep") / "data", engine="deep", models=models()) as server:
        yield server


@pytest.fixture
def client(tenant):
    assert tenant.get("/model").json()["verdict"] == "empty"
    for label, person in PEOPLE.items():
        assert warnings(enrol(tenant, label, *(shot(person, n) for n in (1, 2, 3)))) == [None] * 3
    return tenant


def warnings(answer):
    faces = answer.raise_for_status().json()["enrolled"]
    assert all(bool(face["warning"]) == bool(face["warning_code"]) for face in faces)
    return [face["resembles"] or face["warning_code"] for face in faces]


def concerns(client):
    model = client.get("/model").json()
    assert model["verdict"] == ("needs_attention" if model["concerns"] else "healthy")
    return {each["code"]: sorted(each["labels"]) for each in model["concerns"]}


def test_a_sound_gallery_is_healthy(client):
    assert concerns(client) == {}


def test_a_strangers_photo_under_an_enrolled_name(client):
    assert warnings(enrol(client, "Ada", shot(3, 4), shot(27, 1))) == [None, "unlike_person"]
    assert concerns(client) == {"probable_mistakes": ["Ada"]}


def test_a_strangers_photo_among_those_of_a_new_person(client):
    photos = shot(19, 1), shot(19, 2), shot(27, 1), shot(19, 3)
    assert warnings(enrol(client, "Eve", *photos)) == [None, None, "unlike_person", None]


def test_one_photo_under_two_names_in_one_request(client):
    assert warnings(enrol(client, ["Eve", "Fay"], shot(19, 1), shot(19, 1))) == ["Fay", "Eve"]
    assert warnings(enrol(client, ["Ada", "Bob"], shot(3, 5), shot(3, 5)))[1] == "Ada"


def test_a_second_name_is_a_mistake_and_no_sign_that_strangers_are_named(client):
    assert warnings(enrol(client, "Twin", shot(3, 6), shot(3, 7))) == ["Ada"] * 2
    assert concerns(client) == {"probable_mistakes": ["Ada", "Twin"]}


def test_the_estimated_rate_is_not_capped_at_the_promise(client):
    for share in range(30, 100, 3):  # a stranger is made more like Ada, until they just match
        enrol(client, "Alike", encode(Image.blend(photo(30, 1), photo(3, 5), share / 100)))
        if client.get("/model/audit").json()["duplicates"]:
            break
        client.delete("/people/Alike")
    model = client.get("/model").json()
    assert model["estimated_false_match_rate"] > 50 * model["false_match_rate"]
    assert "strangers_named" in concerns(client)


def test_a_person_whose_photos_do_not_recognise_each_other_is_often_missed(client):
    enrol(client, "Mixed", shot(19, 1), shot(27, 1), shot(33, 1)).raise_for_status()
    assert concerns(client)["often_missed"] == ["Mixed"]
