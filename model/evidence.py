"""What a gallery shows about itself when its own people play the strangers.

A sample of people is split into folds. Each fold is scored by projections trained on the other
folds, since photos that a projection was trained on score too well.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from model.arrays import Array
from model.impostors import Spread, Tail, fisher
from model.person import Person
from model.scoring import Templates, left_out_likeness
from model.view import View

PEOPLE = 48  # at most 63, since a pair of them is held as bits
PHOTOS = 5
FOLDS = 3

SHARES = (0.25, 0.5, 0.75, 0.9)  # of the weight, that the second view may get
CLEAR = 2.5  # deviations above the strangers at which a photo counts as recognised
LEAST_GAIN = 0.1  # in the share of photos recognised, for which the second view is brought in

SUSPICIOUS = 1e-5  # a likeness that only this share of strangers reach may be a mistake
IDENTICAL = 1e-8  # and this one must be
MISTAKES, PEOPLE_A_MISTAKE = 3, 3  # the pairs that any gallery may have wrong, and larger ones
CAUTION = 0.5  # standard errors added to a deviation, which few pairs give only roughly
SLIGHT = 0.1  # a discount that leaves a score worth counting
PRIOR_PAIRS = 3  # how many pairs of people the prior's deviation counts for

Weighted = Sequence[tuple[float, Tail]]


@dataclass(frozen=True)
class Trial:
    """Cosines on people whom the projection never saw."""

    genuine: Array
    """Of each photo to the rest of the same person's."""
    impostor: Array
    """Of each photo to each person of the other folds."""
    pair: Array
    """For each of those, the two people whom it compares, as two bits of a number."""
    sound: Array
    """For each of those, whether it stands as it was, with little taken off for shared damage."""


@dataclass(frozen=True)
class Evidence:
    key: tuple[tuple[int, ...], ...]
    """The sample's content. While it is the same, so is the rest."""
    weights: dict[str, float]
    """Of the views that have any."""
    spread: Spread | None
    """Of the weighted scores between different people, if there are any."""
    genuine: Array
    averaging: float
    """The mean of 1 − 1/photos."""


def gather(views: Sequence[View], sample: Sequence[Person], earlier: Evidence | None) -> Evidence:
    key = tuple(tuple(sorted(person.lots)[:PHOTOS]) for person in sample)
    if earlier and earlier.key == key:
        return earlier
    first = views[0]
    averaging = float(np.mean([1 - 1 / len(lots) for lots in key] or 0))
    if len(sample) < 2:
        return Evidence(key, {first.name: 1}, None, np.empty(0), averaging)

    trial, weights = _trial(first, sample), {first.name: 1.0}
    if len(views) > 1 and len(sample) >= FOLDS and _missed(trial).mean() > LEAST_GAIN:
        second = _trial(views[1], sample)
        blends = {share: _blend(trial, second, share) for share in SHARES}
        share = min(SHARES, key=lambda share: _missed(blends[share]).mean())
        gains = _missed(trial) - _missed(blends[share])
        if gains.mean() - gains.std() / np.sqrt(len(gains)) > LEAST_GAIN:
            trial, weights = blends[share], {first.name: 1 - share, views[1].name: share}
    tails = [(weights[view.name], view.tail) for view in views if view.name in weights]
    return Evidence(key, weights, _spread(tails, trial, len(sample)), trial.genuine, averaging)


def _trial(view: View, sample: Sequence[Person]) -> Trial:
    people = [person.views[view.name][np.argsort(person.lots)[:PHOTOS]] for person in sample]
    folds = [range(start, len(people), FOLDS) for start in range(min(FOLDS, len(people)))]
    sums = [view.sums([people[index] for index in fold]) for fold in folds]
    genuine, impostor, pair, sound = [np.empty(0)], [], [], []
    for number, fold in enumerate(folds):
        projection = view.train(reduce(add, sums[:number] + sums[number + 1 :]))
        others = np.setdiff1d(range(len(people)), fold)
        templates = Templates(view, projection, [people[index] for index in others])
        owners = np.repeat(fold, [len(people[index]) for index in fold])
        probes = projection.features(np.concatenate([people[index] for index in fold]))
        impostor.append(templates.likeness(probes).ravel())
        sound.append(templates.shared_damage(probes, projection.discount).ravel() < SLIGHT)
        pair.append((2 ** owners[:, None] + 2**others).ravel())
        genuine += [
            left_out_likeness(view, projection, people[index])
            for index in fold
            if len(people[index]) > 1
        ]
    return Trial(*map(np.concatenate, (genuine, impostor, pair, sound)))


def _blend(first: Trial, second: Trial, share: float) -> Trial:
    return Trial(
        (1 - share) * first.genuine + share * second.genuine,
        (1 - share) * first.impostor + share * second.impostor,
        first.pair,
        second.sound,
    )


def _missed(trial: Trial) -> Array:
    """For each photo, from 0 if it stands clear of the strangers to 1 if it is lost among them."""
    if not len(trial.genuine):
        return np.zeros(1)
    impostor = fisher(trial.impostor)
    deviations = (fisher(trial.genuine) - impostor.mean()) / (impostor.std() + 1e-6)
    return np.asarray((1 - np.tanh(deviations - CLEAR)) / 2)


def _spread(tails: Weighted, trial: Trial, people: int) -> Spread | None:
    # Poor photos are discounted to nothing, which would hide how alike the sound ones are.
    telling = trial.sound & ~_mistaken(tails, trial, people)
    if not telling.any():
        return None
    centre, deviation = Spread.of(fisher(trial.impostor[telling]))
    pairs = len(np.unique(trial.pair[telling]))
    usual = sum(weight * tail.deviation for weight, tail in tails)
    variance = (pairs * deviation**2 + PRIOR_PAIRS * usual**2) / (pairs + PRIOR_PAIRS)
    caution = 1 + CAUTION / np.sqrt(2 * pairs)
    # In a tiny gallery, centring pushes a fold below zero by more than it will push strangers.
    return Spread(max(centre, 0), float(caution * np.sqrt(variance)))


def _mistaken(tails: Weighted, trial: Trial, people: int) -> Array:
    """Which impostor scores are between labels that seem to share a person.

    A wrong label or a second enrolment says nothing about strangers, and would lock everyone out.
    """

    def rare(rate: float) -> float:
        return sum(weight * tail.threshold(tail.spread(1), rate) for weight, tail in tails)

    _, pair, counts = np.unique(trial.pair, return_inverse=True, return_counts=True)
    highest = np.zeros(len(counts))
    np.maximum.at(highest, pair, trial.impostor)
    # Only a few can be mistakes. If there are more, that is what this gallery's faces are like.
    among_top = np.argsort(np.argsort(-highest)) < max(MISTAKES, people // PEOPLE_A_MISTAKE)
    identical = np.bincount(pair, trial.impostor) / counts > rare(IDENTICAL)
    mistaken: Array = (identical | among_top & (highest > rare(SUSPICIOUS)))[pair]
    return mistaken
