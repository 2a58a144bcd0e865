"""Strangers stay unnamed when they are of a kind that the network packs closely together.

The embeddings are drawn at random, because the tests have no real infants' or relatives' faces.
"""

from dataclasses import replace

import numpy as np
import pytest

from model.arrays import unit
from model.recognition.health import check_health
from model.recognition.person import Person
from model.recognition.recogniser import Recogniser
from tests.engines import engine, face

STRANGERS = 400


@pytest.fixture(scope="module")
def view():
    return engine("deep").views[0]


def faces_from(view, features):
    """Faces whose embeddings project to these features."""
    projection, like = view.untrained, face("deep", 2, 1)
    centred = unit(features @ np.linalg.inv(projection.left)) * 1.1 * view.population.length
    embeddings = (centred[..., None] + projection.mean).astype(np.float32)
    return [replace(like, views={**like.views, "embedding": each}) for each in embeddings]


def from_cluster(view, cluster, count, random):
    means, axes, residuals, _ = view.cohort
    along = random.normal(size=(count, axes.shape[1])) @ axes[cluster]
    return means[cluster] + along + random.normal(0, residuals[cluster] ** 0.5, along.shape)


def gallery_of(view, features):
    people = [
        Person(str(index), {name: each[None] for name, each in own.views.items()})
        for index, own in enumerate(faces_from(view, features))
    ]
    return Recogniser(engine("deep"), people)


def named(model, faces):
    return sum(model.identify([each])[0].person is not None for each in faces)


def soundest_and_rest(view, features, count):
    """Split off the best faces, since a random embedding can look like a poor photo's."""
    assess = engine("deep").quality_model.assess
    faces = faces_from(view, features)
    quality = [assess(each.views["embedding"], each.crop, each.box).score for each in faces]
    return np.split(features[np.argsort(quality, kind="stable")[::-1]], [count])


def unrelated(view, count, random):
    return unit(random.normal(size=(count, view.cohort.means.shape[1])))


def test_the_cohorts_tightest_cluster_gets_no_names_though_its_cosines_pass(view):
    random = np.random.default_rng(0)
    tightest = np.linalg.norm(view.cohort.means, axis=1).argmax()
    own, others = np.split(unit(from_cluster(view, tightest, 2 + STRANGERS, random)), [2])
    model = gallery_of(view, np.vstack([own, unrelated(view, 20, random)]))
    strangers = faces_from(view, others)
    assert ((others @ own.T).max(axis=1) > 2 * model.threshold() - 1).mean() > 0.2
    assert named(model, strangers) <= 2
    assert sum(model.verify(each, model.people["0"]).match for each in strangers) <= 1
    assert sum(map(lambda a, b: model.compare(a, b).match, strangers, strangers[1:])) <= 1
    assert named(model, faces_from(view, own)) == 2
    assert check_health(model, 0.001).often_missed == ["0", "1"]


@pytest.mark.parametrize(("alike", "beside"), [(5, 50), (10, 0)])
def test_a_kind_that_no_cohort_has_seen_is_caught_by_its_neighbours(view, alike, beside):
    random = np.random.default_rng(1)
    kind = unit(unrelated(view, alike + STRANGERS, random) + 0.8 * unrelated(view, 1, random))
    own, others = soundest_and_rest(view, kind, alike)
    model = gallery_of(view, np.vstack([own, unrelated(view, beside, random)]))
    assert ((others @ own.T).max(axis=1) > 2 * model.threshold() - 1).mean() > 0.05
    assert named(model, faces_from(view, others)) <= 4
    again = unit(own + 0.6 * unrelated(view, alike, random))
    assert named(model, faces_from(view, again)) == alike


def test_the_prior_holds_clusters_and_no_faces(view):
    assert len(view.cohort.means) <= 24
    assert np.linalg.norm(view.cohort.means, axis=1).max() < 0.8  # one face has length one
