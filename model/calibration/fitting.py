"""Fitting an engine's prior to a large set of labelled faces."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from model.arrays import Array
from model.calibration.degradations import DEGRADATIONS, degraded
from model.calibration.prior import Prior
from model.calibration.thresholds import TAIL_START_RATE, Spread, Tail, depth, fisher
from model.cca.projection import Population, Projection
from model.cca.twodcca import Scatter, Sums
from model.engine_spec import EngineSpec
from model.errors import UnsupportedRate
from model.imaging.crop import DecodedCrop
from model.views.spec import ViewSpec
from model.views.templates import Templates

FACES_PER_DEGRADATION = 400
ENROLLABLE_SHARE = 0.998  # the share of the set's photos that count as good enough to enrol
SOUND_SHARE = 0.85  # the share whose length is no sign of damage at all
MIN_FALSE_MATCHES = 100  # that must have been seen at a rate for it to count as measured
MAX_PROBES = 4000
MIN_PEOPLE_WITH_SEVERAL = 20  # photos


def fit_prior(
    spec: EngineSpec, people: Sequence[Sequence[DecodedCrop]], advance: Callable[[], None]
) -> Prior:
    """`advance` is called for each view that is made, `work(spec, people)` times in all."""
    strictest = MIN_FALSE_MATCHES / max(len(people) * (len(people) - 1) / 2, 1)
    if (
        strictest > spec.default_rate
        or sum(len(each) > 1 for each in people) < MIN_PEOPLE_WITH_SEVERAL
    ):
        needed = int(np.sqrt(2 * MIN_FALSE_MATCHES / spec.default_rate)) + 2
        raise UnsupportedRate(
            f"A prior for the {spec.name} engine takes {needed} people, "
            f"{MIN_PEOPLE_WITH_SEVERAL} of them with several photos. "
            f"Faces were found for {len(people)}."
        )

    fitted, max_damage = {}, []
    for view in spec.views:
        stacks = [_extract(view, crops, advance) for crops in people]
        shifts = _damaged_means(view, [crops[0] for crops in people], advance)
        population = _population(stacks, shifts)
        fitted[view.name] = population, _tail(view, stacks, shifts)
        damage = _untrained(view, population).features(np.concatenate(stacks)).damage
        max_damage.append(float(np.quantile(np.linalg.norm(damage, axis=1), ENROLLABLE_SHARE)))
    strictest = max(float(f"{strictest:.0e}"), spec.default_rate / 10)
    return Prior(fitted, max_damage[0], strictest, spec.fingerprint, spec.ranges)


def work(spec: EngineSpec, people: Sequence[Sequence[DecodedCrop]]) -> int:
    damaged_faces = len(DEGRADATIONS) * min(len(people), FACES_PER_DEGRADATION)
    return len(spec.views) * (sum(map(len, people)) + damaged_faces)


def _extract(view: ViewSpec, crops: Iterable[DecodedCrop], advance: Callable[[], None]) -> Array:
    views = []
    for crop in crops:
        views.append(view.extract(crop))
        advance()
    return np.array(views)


def _damaged_means(
    view: ViewSpec, crops: Sequence[DecodedCrop], advance: Callable[[], None]
) -> Array:
    """The mean view under each kind of damage."""
    random = np.random.default_rng(0)
    chosen = [crops[index] for index in random.permutation(len(crops))[:FACES_PER_DEGRADATION]]
    means = []
    for degradation in DEGRADATIONS:
        spoiled = (
            replace(each, pixels=degraded(each.pixels, degradation, random)) for each in chosen
        )
        means.append(_extract(view, spoiled, advance).mean(axis=0))
    return np.array(means)


def _population(stacks: Sequence[Array], shifts: Array) -> Population:
    sums = Sums.of(stacks, shifts.shape[1:])
    people, photos = sums.counts
    left, right = (
        Scatter(side.between / people, side.within / max(photos - people, 1))
        for side in sums.scatters()
    )
    length = np.quantile(np.linalg.norm(np.concatenate(stacks), axis=(1, 2)), 1 - SOUND_SHARE)
    return Population(sums.mean, left, right, shifts - sums.mean, float(length))


def _untrained(view: ViewSpec, population: Population) -> Projection:
    return Projection(view.params, population, Sums.of([], population.mean.shape))


def _tail(view: ViewSpec, stacks: Sequence[Array], shifts: Array) -> Tail:
    """Each half of the people is the gallery under a population fitted to the other half."""
    owners = np.repeat(range(len(stacks)), [len(stack) for stack in stacks])[:MAX_PROBES]
    photos = np.concatenate(stacks)[:MAX_PROBES]
    single, alone, together = [], [], []
    for half in (0, 1):
        projection = _untrained(view, _population(stacks[1 - half :: 2], shifts))
        probes, people = projection.features(photos), stacks[half::2]
        different = owners[:, None] != np.arange(half, len(stacks), 2)
        several = different & [len(stack) > 1 for stack in people]
        firsts = fisher(Templates(view, projection, [each[:1] for each in people]).likeness(probes))
        single.append(firsts[different])
        alone.append(firsts[several])
        together.append(fisher(Templates(view, projection, people).likeness(probes))[several])

    scores = np.concatenate(single)
    centre, deviation = Spread.of(scores)
    # Any large set has twins and wrong labels, so the very highest scores are left out.
    rates = np.geomspace(TAIL_START_RATE, MIN_FALSE_MATCHES / len(scores), 12)
    slope, start = np.polyfit([depth(rate) for rate in rates], np.quantile(scores, 1 - rates), 1)
    anchor = (start - centre) / deviation

    high = [np.quantile(np.concatenate(each), 0.999) for each in (alone, together)]
    averaging = np.mean([1 - 1 / len(stack) for stack in stacks if len(stack) > 1])
    widening = max(high[1] - high[0], 0) / averaging / anchor
    return Tail(*map(float, (centre, deviation, widening, anchor, slope)))
