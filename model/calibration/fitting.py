"""Fits an engine's prior to labelled people and to an unlabelled cohort."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.cohort import Cohort
from model.calibration.degradations import DEGRADATIONS, Damage, degraded, with_any_mask
from model.calibration.likeness import Templates
from model.calibration.prior import Prior
from model.calibration.thresholds import MIN_FALSE_MATCHES, Tail
from model.calibration.view import View, ViewPrior
from model.cca.projection import Population
from model.cca.twodcca import Scatter, Sums
from model.engine_spec import EngineSpec
from model.errors import UnsupportedRate
from model.imaging.crop import DecodedCrop
from model.views.spec import ViewSpec

FACES_PER_DEGRADATION = 150
MASKED_FACES = 1500
ENROLLABLE_SHARE = 0.998  # the share of the set's photos that count as good enough to enrol
FULL_LENGTH_SHARE = 0.85  # the share whose matrix is long enough to show no sign of damage
FLOOR_SHARE = 0.05  # the share of faces that fall below the floor in `Cohort.offsets`
MAX_TAIL_PEOPLE = 4000  # in each half; the tail takes memory by the square of this
MIN_PEOPLE_WITH_SEVERAL = 20  # people who have more than one photo
NO_TAIL = Tail(0, 0, 0, 0, 0)

Extract = Callable[[DecodedCrop], Array]
Mapper = Callable[[Extract, Iterable[DecodedCrop]], Iterator[Array]]


class Samples(NamedTuple):
    """One view of the fitting set."""

    people: Sequence[Array]
    """Each person's photos, (photos, h, l). Someone from the cohort has one."""
    masked: Sequence[Array]
    """Pairs of a photo and its copy with a mask drawn on, each (2, h, l)."""
    damage_shifts: Array
    """(kinds, h, l): where each kind of damage moves the mean."""


def fit_prior(spec: EngineSpec, people: Sequence[Sequence[DecodedCrop]], mapper: Mapper) -> Prior:
    """Fit every view. `mapper` is like `map`, and gets `views_to_make` crops in all."""
    strictest = _strictest_rate(spec, people)
    # In a random order, any part of the people is a fair sample of them.
    people = [people[index] for index in np.random.default_rng(0).permutation(len(people))]
    fitted = {}
    for view in spec.views:
        samples = _samples(view, people, mapper)
        fitted[view.name] = prior = _fit_view(view, samples)
        if view is spec.views[0]:  # a photo's quality is judged by this view alone
            damage = View.of(view, prior).untrained.features(np.concatenate(samples.people)).damage
            max_damage = float(np.quantile(np.linalg.norm(damage, axis=1), ENROLLABLE_SHARE))
    return Prior(fitted, max_damage, strictest, spec.fingerprint, spec.ranges)


def views_to_make(spec: EngineSpec, people: Sequence[Sequence[DecodedCrop]]) -> int:
    """Count the views that fitting extracts, for a progress bar."""
    each = sum(map(len, people)) + len(DEGRADATIONS) * min(len(people), FACES_PER_DEGRADATION)
    masked = min(len(people), MASKED_FACES)
    return sum(each + masked * bool(view.mask_weight) for view in spec.views)


def _strictest_rate(spec: EngineSpec, people: Sequence[Sequence[DecodedCrop]]) -> float:
    """The lowest false-match rate that so many people can measure. Raises if they are too few."""
    strictest = MIN_FALSE_MATCHES / max(len(people) * (len(people) - 1) / 2, 1)
    several = sum(len(each) > 1 for each in people)
    if strictest > spec.default_rate or several < MIN_PEOPLE_WITH_SEVERAL:
        needed = int(np.sqrt(2 * MIN_FALSE_MATCHES / spec.default_rate)) + 2
        raise UnsupportedRate(
            f"A prior for the {spec.name} engine takes {needed} people, "
            f"{MIN_PEOPLE_WITH_SEVERAL} of them with several photos. "
            f"Faces were found for {len(people)}, and {several} have several."
        )
    return max(float(f"{strictest:.0e}"), spec.default_rate / 10)  # to one significant digit


def _samples(view: ViewSpec, people: Sequence[Sequence[DecodedCrop]], mapper: Mapper) -> Samples:
    photos = mapper(view.extract, (crop for crops in people for crop in crops))
    stacks = [np.array(list(islice(photos, len(crops)))) for crops in people]
    random = np.random.default_rng(0)

    def damaged_views(damage: Damage, count: int) -> list[Array]:
        firsts = (crops[0] for crops in people[:count])
        copies = (replace(crop, pixels=degraded(crop.pixels, damage, random)) for crop in firsts)
        return list(mapper(view.extract, copies))

    means = [
        np.mean(damaged_views(each.apply, FACES_PER_DEGRADATION), axis=0) for each in DEGRADATIONS
    ]
    # Measured from the same faces undamaged, so that a shift holds nothing of who they are.
    shifts = np.array(means) - np.mean([each[0] for each in stacks[:FACES_PER_DEGRADATION]], axis=0)
    copies = damaged_views(with_any_mask, MASKED_FACES if view.mask_weight else 0)
    masked = [np.array([stack[0], copy]) for stack, copy in zip(stacks, copies, strict=False)]
    return Samples(stacks, masked, shifts)


def _fit_view(spec: ViewSpec, samples: Samples) -> ViewPrior:
    """Fit to everyone, but measure strangers' scores on people whom the fit has not seen."""
    halves = [
        samples._replace(people=samples.people[half::2], masked=samples.masked[half::2])
        for half in (0, 1)
    ]
    # In a view that a gallery retrains, a low offset may only mean an unfamiliar camera or framing.
    floor_share = 0.5 if spec.adapts else FLOOR_SHARE
    typical, scores = [], []
    for seen, unseen in (halves, halves[::-1]):
        view, cohort = _without_tail(spec, seen)
        people = unseen.people[:MAX_TAIL_PEOPLE]
        features = view.untrained.features(np.array([each[0] for each in people])).identity
        typical.append(np.quantile(cohort.highest_likeness(features), (floor_share, 0.5)))
        view = replace(view, cohort=cohort._replace(typical=typical[-1].astype("f")))
        scores.append(_stranger_scores(view, people, cohort.cluster_of(features)))
    tail = Tail.fit(*map(np.concatenate, zip(*scores, strict=True)))
    view, cohort = _without_tail(spec, samples)
    return ViewPrior(view.population, tail, cohort._replace(typical=np.mean(typical, axis=0)))


def _without_tail(spec: ViewSpec, samples: Samples) -> tuple[View, Cohort]:
    """Fit what needs no scores: a view with only its population, and the cohort's clusters."""
    view = View.of(spec, ViewPrior(_population(spec, samples), NO_TAIL, None))
    firsts = np.array([photos[0] for photos in samples.people])
    return view, Cohort.fit(view.untrained.features(firsts).identity)


def _population(spec: ViewSpec, samples: Samples) -> Population:
    shape = samples.damage_shifts.shape[1:]
    sums, masked = Sums.of(samples.people, shape), Sums.of(samples.masked, shape)
    people, photos = sums.counts
    left, right = (
        Scatter(
            own.between / people,
            own.within / max(photos - people, 1)
            + spec.mask_weight * copies.within / max(len(samples.masked), 1),
        )
        for own, copies in zip(sums.scatters(), masked.scatters(), strict=True)
    )
    lengths = np.linalg.norm(np.concatenate(samples.people), axis=(1, 2))
    length = float(np.quantile(lengths, 1 - FULL_LENGTH_SHARE))
    return Population(sums.mean, left, right, samples.damage_shifts, length)


def _stranger_scores(view: View, people: Sequence[Array], clusters: Array) -> tuple[Array, ...]:
    """Score different people against each other, and return the arguments of `Tail.fit`."""
    firsts = np.array([photos[0] for photos in people])
    single = Templates(view, view.untrained, list(firsts[:, None])).likeness(firsts)
    pair = np.triu(np.ones_like(single, bool), 1)
    several = np.flatnonzero([len(photos) > 1 for photos in people])
    stacks = [people[index] for index in several] or [people[0]]
    together = Templates(view, view.untrained, stacks).likeness(firsts)[:, : len(several)]
    different = np.arange(len(people))[:, None] != several
    return (
        single[pair],
        single[pair & (clusters[:, None] == clusters)],
        single[:, several][different],
        together[different],
        np.array([len(people[index]) for index in several]),
    )
