"""Estimates a gallery's accuracy, by scoring its own people against each other.

A sample of people is split into folds. Each fold is scored by projections trained on the other
folds, since photos that a projection was trained on score too well.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.likeness import Templates, left_out_likeness
from model.calibration.thresholds import Spread, Tail, fisher
from model.calibration.view import View
from model.recognition.person import Person

MAX_PEOPLE = 48
MAX_PHOTOS = 5
FOLDS = 3

SECOND_VIEW_WEIGHTS = (0.25, 0.5, 0.75, 0.9)
RECOGNISED_DEVIATIONS = 2.5  # a photo this far above the strangers' mean counts as recognised
MIN_RECALL_GAIN = 0.1  # the second view gets weight only if it recognises this much more

SUSPECT_RATE = 1e-5  # two labels as alike as only this share of strangers may be one person
SAME_PERSON_RATE = 1e-8  # and two as alike as only this share must be
MIN_MISTAKES, PEOPLE_PER_MISTAKE = 3, 3  # how many pairs of labels a gallery may have wrong
STANDARD_ERRORS = 0.5  # added to a deviation, since few pairs give it only roughly
MAX_DISCOUNT = 0.1  # a score that lost more for shared damage says nothing of strangers
PRIOR_PAIRS = 3  # how many pairs of people the prior's deviation counts for

WeightedTails = Sequence[tuple[float, Tail]]


@dataclass(frozen=True)
class FoldScores:
    """Cosines on people whom the projection never saw."""

    genuine: Array
    """The cosine of each photo to the rest of the same person's."""
    impostor: Array
    """The cosine of each photo to each person of the other folds."""
    pair: Array
    """For each of those, a number for the two people whom it compares, in either order."""
    undiscounted: Array
    """For each of those, whether little or nothing was taken off it for shared damage."""


class BlendEstimate(NamedTuple):
    weights: tuple[float, ...]
    """The weight of the engine's first view, and perhaps of its second."""
    spread: Spread | None
    """The spread of the blend's likeness between different people, if there are any."""


@dataclass(frozen=True)
class CrossValidation:
    key: tuple[tuple[int, ...], ...]
    """Identifies the photos of the sample. The estimates hold for as long as it stays the same."""
    blends: list[BlendEstimate]
    """The first view alone, then a blend with the second if that recognises clearly more."""


def cross_validate(
    views: Sequence[View], sample: Sequence[Person], earlier: CrossValidation | None
) -> CrossValidation:
    """Choose the views' weights and measure their spread, unless `earlier` had the same sample."""
    key = tuple(tuple(sorted(person.sample_keys)[:MAX_PHOTOS]) for person in sample)
    if earlier and earlier.key == key:
        return earlier
    if len(sample) < 2:
        return CrossValidation(key, [BlendEstimate((1,), None)])

    first = _fold_scores(views[0], sample)
    chosen: dict[tuple[float, ...], FoldScores] = {(1,): first}
    if len(views) > 1 and len(sample) >= FOLDS and _missed(first).mean() > MIN_RECALL_GAIN:
        second = _fold_scores(views[1], sample)
        blends = {weight: _blend(first, second, weight) for weight in SECOND_VIEW_WEIGHTS}
        # A photo is recognised by the better of the two, so a blend cannot lose one.
        gains = {w: (_missed(first) - _missed(each)).clip(min=0) for w, each in blends.items()}
        weight = max(gains, key=lambda weight: gains[weight].mean())
        gain = gains[weight]
        if gain.mean() - gain.std() / np.sqrt(len(gain)) > MIN_RECALL_GAIN:
            chosen[1 - weight, weight] = blends[weight]
    estimates = []
    for weights, scores in chosen.items():
        tails = [(weight, view.tail) for weight, view in zip(weights, views, strict=False)]
        estimates.append(BlendEstimate(weights, _spread(tails, scores, len(sample))))
    return CrossValidation(key, estimates)


def _fold_scores(view: View, sample: Sequence[Person]) -> FoldScores:
    people = [
        person.views[view.name][np.argsort(person.sample_keys)[:MAX_PHOTOS]] for person in sample
    ]
    folds = [range(start, len(people), FOLDS) for start in range(min(FOLDS, len(people)))]
    sums = [view.sums([people[index] for index in fold]) for fold in folds]
    genuine, impostor, pair, undiscounted = [np.empty(0)], [], [], []
    for number, fold in enumerate(folds):
        rest = reduce(add, sums[:number] + sums[number + 1 :])
        projection = view.train(rest, likeness_only=True)
        others = np.setdiff1d(range(len(people)), fold)
        templates = Templates(view, projection, [people[index] for index in others])
        owners = np.repeat(fold, [len(people[index]) for index in fold])
        probes = templates.project(np.concatenate([people[index] for index in fold]))
        impostor.append(templates.compare(probes).ravel())
        undiscounted.append(
            templates.shared_damage(probes, projection.discount).ravel() < MAX_DISCOUNT
        )
        lower, higher = np.minimum.outer(owners, others), np.maximum.outer(owners, others)
        pair.append((lower * len(people) + higher).ravel())
        several = (people[index] for index in fold if len(people[index]) > 1)
        genuine += left_out_likeness(view, projection, several)
    return FoldScores(*map(np.concatenate, (genuine, impostor, pair, undiscounted)))


def _blend(first: FoldScores, second: FoldScores, share: float) -> FoldScores:
    return FoldScores(
        (1 - share) * first.genuine + share * second.genuine,
        (1 - share) * first.impostor + share * second.impostor,
        first.pair,
        second.undiscounted,
    )


def _missed(scores: FoldScores) -> Array:
    """For each photo, from 0 if it stands clear of the strangers to 1 if it is lost among them."""
    if not len(scores.genuine):
        return np.zeros(1)
    impostor = fisher(scores.impostor)
    deviations = (fisher(scores.genuine) - impostor.mean()) / (impostor.std() + 1e-6)
    return np.asarray((1 - np.tanh(deviations - RECOGNISED_DEVIATIONS)) / 2)


def _spread(tails: WeightedTails, scores: FoldScores, people: int) -> Spread | None:
    """Where the scores between different people lie, or None if no pair can show it."""
    # Poor photos are discounted to nothing, which would hide how alike the good ones are.
    usable = scores.undiscounted & ~_mistaken(tails, scores, people)
    if not usable.any():
        return None
    centre, deviation = Spread.of(fisher(scores.impostor[usable]))
    pairs = len(np.unique(scores.pair[usable]))
    usual = sum(weight * tail.deviation for weight, tail in tails)
    variance = (pairs * deviation**2 + PRIOR_PAIRS * usual**2) / (pairs + PRIOR_PAIRS)
    caution = 1 + STANDARD_ERRORS / np.sqrt(2 * pairs)
    # In a tiny gallery, centring pushes a fold below zero by more than it will push strangers.
    return Spread(max(centre, 0), float(caution * np.sqrt(variance)))


def _mistaken(tails: WeightedTails, scores: FoldScores, people: int) -> Array:
    """Which impostor scores are between labels that seem to share a person.

    A wrong label or a second enrolment says nothing about strangers, and would lock everyone out.
    """

    def threshold(rate: float) -> float:
        return sum(weight * tail.threshold(rate) for weight, tail in tails)

    _, pair, counts = np.unique(scores.pair, return_inverse=True, return_counts=True)
    highest = np.zeros(len(counts))
    np.maximum.at(highest, pair, scores.impostor)
    # Only a few can be mistakes. If there are more, that is what this gallery's faces are like.
    among_top = np.argsort(np.argsort(-highest)) < max(MIN_MISTAKES, people // PEOPLE_PER_MISTAKE)
    identical = np.bincount(pair, scores.impostor) / counts > threshold(SAME_PERSON_RATE)
    mistaken: Array = (identical | among_top & (highest > threshold(SUSPECT_RATE)))[pair]
    return mistaken
