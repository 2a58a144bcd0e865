"""The audit finds a gallery's mistakes, and the health check is not misled by them."""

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


def test_one_wrong_label_does_not_make_every_stranger_seem_named():
    misfiled = person(2, [*(face("deep", 2, number) for number in (1, 2, 3)), face("deep", 3, 5)])
    health = check_health(gallery("deep", [2, 3, 4, 6]).changed([misfiled]), 0.001)
    assert health.false_match_rate == pytest.approx(4 / 13)  # the four photos of subject 3
