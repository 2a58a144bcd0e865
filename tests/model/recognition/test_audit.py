"""The audit finds a gallery's mistakes, and the health check is not misled by them."""

from dataclasses import replace

import numpy as np
import pytest

from model.recognition.audit import audit
from model.recognition.health import check_health
from model.recognition.recogniser import Recogniser
from tests.engines import engine, face, person, subject

PEOPLE = [2, 3, 4, 6, 7, 8, 11, 12, 13, 14]


def gallery(name, people=PEOPLE, photos=(1, 2, 3)):
    return Recogniser(engine(name), [subject(name, number, photos) for number in people])


@pytest.mark.parametrize("name", ["classic", "deep"])
def test_the_audit_finds_planted_mistakes(name):
    wrong = person(2, [face(name, 2, number) for number in (1, 2, 3, 4)] + [face(name, 3, 6)])
    again = person("again", [face(name, 7, number) for number in (6, 7, 8)])
    model = gallery(name, photos=range(1, 6))
    assert audit(model).duplicates == []
    found = audit(model.changed([wrong, again]))
    assert ("2", 4, "3") in [(each.person, each.face, each.resembles) for each in found.mislabelled]
    assert [(each.person, each.other) for each in found.duplicates] == [("7", "again")]


def test_one_model_is_audited_once():
    model = gallery("deep")
    assert audit(model) is audit(model)


@pytest.mark.parametrize("mistake", ["misfiled photo", "second name"])
def test_a_plain_mistake_is_not_counted_as_strangers_named(mistake):
    if mistake == "second name":
        wrong = person("again", [face("deep", 3, number) for number in (5, 6)])
    else:
        wrong = person(2, [*(face("deep", 2, number) for number in (1, 2, 3)), face("deep", 3, 5)])
    health = check_health(gallery("deep", [2, 3, 4, 6]).changed([wrong]), 0.001)
    assert health.mistakes.duplicates or health.mistakes.mislabelled
    assert health.false_match_rate < 0.003


def test_one_person_under_two_names_alone_gives_no_estimate_but_the_promise():
    again = person("again", [face("deep", 3, number) for number in (5, 6)])
    assert check_health(gallery("deep", [3]).changed([again]), 0.001).false_match_rate == 0.001


def test_a_look_alike_who_barely_matches_is_counted():
    model, own, stranger = gallery("deep", [2, 3, 4, 6]), face("deep", 3, 5), face("deep", 30, 1)

    def with_look_alike(share):
        mixed = share * own.views["embedding"] + (1 - share) * stranger.views["embedding"]
        views = {**stranger.views, "embedding": mixed}
        return model.changed([person("alike", [replace(stranger, views=views)])])

    models = map(with_look_alike, np.linspace(0, 1, 30))
    matching = next(each for each in models if audit(each).duplicates)
    assert check_health(matching, 0.001).false_match_rate >= 1 / 13
