from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from model.errors import UnsupportedRate
from model.recognition import recogniser
from model.recognition.audit import audit
from model.recognition.match_finder import MatchFinder
from model.recognition.recogniser import Recogniser
from model.recognition.scoring import Scorer
from tests.engines import analyse, engine, face, person, subject
from tests.faces import group, orl, photo

every_engine = pytest.mark.parametrize("name", ["paper", "classic", "deep"])
good_engines = pytest.mark.parametrize("name", ["classic", "deep"])
PEOPLE = [2, 3, 4, 6, 7, 8, 11, 12, 13, 14]
STRANGERS = [17, 19, 20, 22, 24, 25, 26, 27, 28, 29]


def gallery(name, people=PEOPLE, photos=(1, 2, 3)):
    return Recogniser(engine(name), [subject(name, number, photos) for number in people])


def named(model, *faces):
    return [model.identify([each])[0].person for each in faces]


def scores(model, probes):
    return [dict(model.rank(each.views, 100)) for each in probes]


@every_engine
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes_scores_like_training_from_scratch(name, seed):
    random, model, people = np.random.default_rng(seed), Recogniser(engine(name)), {}
    for _ in range(12):
        number = int(random.choice(PEOPLE[:6]))
        if number in people and random.random() < 0.4:
            model = model.changed(drop=[people.pop(number).id])
        else:
            photos = random.permutation(5)[: random.integers(1, 5)] + 1
            people[number] = subject(name, number, photos.tolist())
            model = model.changed([people[number]])
    fresh = Recogniser(engine(name), reversed(people.values()))
    probes = [face(name, number, 6) for number in (2, 3, 17)]
    assert scores(model, probes) == [pytest.approx(s, abs=1e-4) for s in scores(fresh, probes)]
    assert model.threshold() == pytest.approx(fresh.threshold())


@every_engine
def test_an_empty_gallery_knows_no_one(name):
    emptied = gallery(name, [2]).changed(drop=["2"])
    [match] = emptied.identify([face(name, 2, 1)])
    assert (match.person, match.reason, match.candidates) == (None, "unknown", [])
    assert emptied.checkpoint()[0] == []
    assert not emptied.checkpoint()[1][f"{engine(name).views[0].name}.sums.left"].any()


@every_engine
@pytest.mark.parametrize("people", [[2], PEOPLE], ids=["one person", "ten"])
def test_one_photo_a_person_is_enough(name, people):
    model = gallery(name, people, photos=[1])
    assert named(model, face(name, 2, 1), face(name, 17, 1)) == ["2", None]


@good_engines
def test_people_are_named_and_strangers_are_not(name):
    model = gallery(name, photos=range(1, 6))
    known = named(model, *(face(name, number, 6) for number in PEOPLE))
    assert all(got in (str(number), None) for got, number in zip(known, PEOPLE, strict=True))
    assert known.count(None) <= 1
    assert named(model, *(face(name, number, 1) for number in STRANGERS)) == [None] * 10


@every_engine
def test_what_is_no_face_gets_no_name(name):
    noise = np.random.default_rng(0).integers(0, 256, (112, 92), np.uint8)
    for image in (Image.fromarray(noise), *(Image.new("L", (92, 112), v) for v in (0, 128, 255))):
        assert named(gallery(name), *analyse(name, image, detect=False)) == [None]


@good_engines
def test_someone_who_shows_twice_is_named_twice(name):
    faces = sorted(analyse(name, group([(2, 4), (2, 1), (3, 1)])), key=lambda each: each.box)
    assert [each.person for each in gallery(name).identify(faces)] == ["2", "2", "3"]


@every_engine
def test_the_faces_of_a_group_score_as_they_do_alone(name):
    model, [blank] = gallery(name), analyse(name, Image.new("L", (92, 112)), detect=False)
    faces = [face(name, 2, 4), blank, face(name, 17, 1), face(name, 3, 4)]
    for together, each in zip(model.identify(faces), faces, strict=True):
        [alone] = model.identify([each])
        assert (together.person, together.reason) == (alone.person, alone.reason)
        assert dict(together.candidates) == pytest.approx(dict(alone.candidates), abs=1e-5)


def test_a_marginal_match_loses_the_name_to_a_better_face():
    model, own, stranger = gallery("deep"), face("deep", 2, 4), face("deep", 30, 1)
    blends = (
        replace(
            own, views={"embedding": share * own.views["embedding"] + stranger.views["embedding"]}
        )
        for share in np.linspace(0, 2, 100)
    )
    marginal = next(each for each in blends if model.identify([each])[0].person == "2")
    matches = model.identify([marginal, own])
    assert [(each.person, each.reason) for each in matches] == [(None, "ambiguous"), ("2", None)]


def test_someone_enrolled_twice_is_ambiguous_and_locks_no_one_out():
    twice = person("again", [face("deep", 2, number) for number in (1, 2, 3)])
    model = gallery("deep", [2, 3]).changed([twice])
    assert model.identify([face("deep", 2, 4)])[0].reason == "ambiguous"
    assert named(model, face("deep", 3, 4)) == ["3"]


@good_engines
@pytest.mark.parametrize("people", [PEOPLE[:4], PEOPLE], ids=["four people", "ten"])
def test_wrong_labels_lock_no_one_else_out(name, people):
    model = gallery(name, people)
    wrong = person(2, [face(name, 2, 1), face(name, 2, 2), face(name, 3, 4)])
    again = subject(name, 4, (4, 5, 6))
    for mistake in (wrong, recogniser.Person("again", again.views)):
        assert named(model.changed([mistake]), face(name, 6, 4)) == ["6"]
        if name == "deep":
            assert model.changed([mistake]).threshold() < model.threshold() + 0.03


@every_engine
def test_the_threshold_rises_with_strictness_and_unsupported_rates_are_refused(name):
    model = gallery(name)
    assert model.threshold(0.1) < model.threshold() < model.threshold(engine(name).strictest_rate)
    with pytest.raises(UnsupportedRate, match="evidence"):
        model.threshold(engine(name).strictest_rate / 2)


def test_blurred_strangers_do_not_verify_as_each_other():
    blurred = [photo(n, 1).filter(ImageFilter.GaussianBlur(7)) for n in PEOPLE]
    faces = [analyse("deep", image, detect=False)[0] for image in blurred]
    model = Recogniser(engine("deep"))
    verdicts = [model.compare(a, b) for a in faces for b in faces if a is not b]
    assert {(verdict.match, verdict.reason) for verdict in verdicts} == {(False, "low_quality")}
    assert model.compare(face("deep", 2, 1), face("deep", 2, 2)).match


@every_engine
@pytest.mark.parametrize("detect", [True, False])
def test_two_strangers_from_one_camera_do_not_verify(name, detect):
    faces = [analyse(name, orl(number, 1), detect=detect)[0] for number in PEOPLE]
    model = Recogniser(engine(name))
    assert not any(model.compare(a, b).match for a, b in pairwise(faces))
    assert model.compare(faces[0], faces[0]).match


@pytest.fixture(scope="module", params=[2, 5], ids=["two photos", "five"])
def in_harsh_light(request):
    def in_shadow(number, photo):
        light = np.linspace(0, 1, 92)[:: (-1) ** photo] ** 4 * 0.3 + 0.02
        dim = Image.fromarray((np.asarray(orl(number, photo)) * light).astype(np.uint8))
        return analyse("deep", dim, detect=False, to_enrol=True)[0]

    photos = range(1, request.param + 1)
    return Recogniser(
        engine("deep"), [person(n, [in_shadow(n, p) for p in photos]) for n in PEOPLE]
    )


def test_texture_gets_weight_only_where_the_network_fails(in_harsh_light):
    assert gallery("deep").weights == {"embedding": 1}
    assert in_harsh_light.weights["texture"] >= 0.5


def test_a_masked_enrolment_attracts_no_masked_stranger_through_texture(in_harsh_light):
    def masked(number, photo):
        image = orl(number, photo).copy()
        ImageDraw.Draw(image).polygon([(8, 66), (46, 60), (84, 66), (72, 110), (20, 110)], 10)
        return analyse("deep", image, detect=False, to_enrol=True)[0]

    model = in_harsh_light.changed([person("masked", [masked(16, each) for each in (1, 2, 3)])])
    assert "texture" in model.weights
    assert named(model, *(masked(number, 1) for number in STRANGERS)) == [None] * 10


def test_people_in_harsh_light_take_nothing_from_the_others(in_harsh_light):
    others = [subject("deep", number) for number in STRANGERS]
    mixed = in_harsh_light.changed(others)
    probes = [face("deep", number, each) for number in STRANGERS for each in (4, 5, 6)]
    assert "texture" in mixed.weights
    assert named(mixed, *probes) == [str(number) for number in STRANGERS for _ in range(3)]


@every_engine
def test_the_audits_search_finds_what_scoring_everyone_finds(name):
    check_match_finder(gallery(name))


def test_the_audits_search_finds_the_same_with_a_blend(in_harsh_light):
    check_match_finder(in_harsh_light)


def check_match_finder(model):
    scorer = Scorer(model.rule, list(model.people.values()))
    faces, own = [each.face(0) for each in scorer.people], np.arange(len(scorer.people))
    scores, finder = scorer.scores(faces, own), MatchFinder(scorer)
    assert (scorer.score_bound(scorer.project(faces), own) >= scores.max(axis=1) - 1e-6).all()
    for threshold in np.quantile(scores, [0.99, 0.9, 0.5]) - 1e-4:
        expected = [
            {each.id: s for each, s in zip(scorer.people, row, strict=True) if s >= threshold}
            for row in scores
        ]
        found = finder.find(scorer.project(faces), own, threshold, top=len(own))
        assert any(found)
        assert list(map(dict, found)) == [pytest.approx(each, abs=1e-5) for each in expected]


def test_a_duplicate_and_misfiled_photos_do_not_move_the_threshold_or_lose_the_others():
    def with_stray(number, stray):
        return person(number, [*(face("deep", number, n) for n in (1, 2, 3)), face("deep", *stray)])

    twice = person("again", [face("deep", 2, number) for number in (7, 8, 9)])
    people = [with_stray(2, (3, 10)), with_stray(3, (4, 10)), with_stray(4, (2, 10)), twice]
    model = Recogniser(engine("deep"), people)
    probes = [face("deep", number, each) for number in (3, 4) for each in (4, 5, 6)]
    assert named(model, *probes) == ["3"] * 3 + ["4"] * 3
    assert model.threshold() < gallery("deep", [2, 3, 4]).threshold() + 0.015


@pytest.mark.parametrize("name", ["paper", "classic"])
@pytest.mark.parametrize("wearers", [3, 10])
def test_a_masked_crop_attracts_no_masked_stranger_without_a_network(name, wearers):
    def cropped(number, mask):
        image = orl(number, 1).copy()
        if mask:
            ImageDraw.Draw(image).polygon([(8, 66), (46, 60), (84, 66), (72, 110), (20, 110)], 235)
        return analyse(name, image, detect=False, to_enrol=True)[0]

    people = [person(n, [cropped(n, index < wearers)]) for index, n in enumerate(PEOPLE)]
    strangers = [cropped(number, mask=True) for number in range(17, 41)]
    assert named(Recogniser(engine(name), people), *strangers) == [None] * 24


def test_one_person_under_three_labels_locks_no_one_out():
    thrice = [person(f"again {each}", [face("deep", 7, each)]) for each in (1, 4, 9)]
    model = gallery("deep", [3], photos=[1]).changed(thrice)
    assert named(model, face("deep", 3, 4)) == ["3"]
    assert len(audit(model).duplicates) == 3


@every_engine
def test_a_shortlist_finds_whom_the_full_search_finds(name, monkeypatch):
    """The probes are photos that were not enrolled, of people whom the full search names."""
    model = gallery(name)
    unseen = [(str(n), face(name, n, each)) for n in PEOPLE for each in (4, 5, 6)]
    probes = [probe for number, probe in unseen if named(model, probe) == [number]]
    assert len(probes) >= len(PEOPLE)
    full = [model.rank(each.views, 1)[0] for each in probes]
    monkeypatch.setattr(recogniser, "MAX_FULL_SCAN", 4)
    monkeypatch.setattr(recogniser, "SHORTLIST_SIZE", 3)
    model = gallery(name)
    short = [model.rank(each.views, 1)[0] for each in probes]
    assert [each.person for each in short] == [each.person for each in full]
    # With everyone but one on the shortlist, the neighbours that count are the same too.
    monkeypatch.setattr(recogniser, "SHORTLIST_SIZE", 32)
    model = gallery(name, [*PEOPLE, *STRANGERS])
    scorer = Scorer(model.rule, list(model.people.values()))
    full = [scorer.scores([each.views]).max() for each in probes]
    short = [model.rank(each.views, 1)[0].score for each in probes]
    assert short == pytest.approx(full, abs=0.005)


@every_engine
def test_a_checkpoint_has_a_feature_row_for_each_id_and_restores_the_scores(name):
    model = gallery(name)
    ids, arrays = model.checkpoint()
    assert len(ids) == len(arrays["features"]) == len(PEOPLE) * (3 if name == "paper" else 1)
    view = engine(name).views[0]
    canonical = model.projection(view)
    first = view.templates(model.people[ids[0]].views[view.name])
    assert np.array_equal(arrays[f"{view.name}.left"], canonical.left)
    assert arrays["features"][0] == pytest.approx(canonical.features(first).identity[0], abs=1e-5)
    restored = Recogniser(engine(name), model.people.values(), arrays)
    probes = [face(name, 2, 6)]
    assert scores(restored, probes) == [pytest.approx(scores(model, probes)[0], abs=1e-6)]


@every_engine
def test_skipping_the_eigenproblem_changes_no_likeness(name):
    for view in engine(name).views:
        people = [subject(name, number).views[view.name] for number in PEOPLE]
        faces, sums = np.concatenate(people), view.sums(people)
        full, quick = (
            each.likeness(each.features(faces), each.features(faces))
            for each in (view.train(sums), view.train(sums, likeness_only=True))
        )
        np.testing.assert_allclose(quick, full, atol=1e-5)


@every_engine
def test_left_out_scores_are_the_same_for_a_person_alone_and_among_others(name):
    people = [subject(name, n, range(1, count + 1)) for n, count in [(2, 3), (3, 1), (4, 10)]]
    rule = Recogniser(engine(name), people).rule
    together = rule.left_out_scores(people)
    assert together.keys() == {"2", "4"}
    for each in people[::2]:
        assert together[each.id] == pytest.approx(rule.left_out_scores([each])[each.id], abs=1e-5)
