"""Fitting an engine's prior to a large set of labelled faces."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from model.arrays import Array
from model.crop import Cutout
from model.damage import DAMAGES, damaged
from model.engine import Design
from model.errors import UnsupportedRate
from model.impostors import Tail, fisher
from model.prior import Prior
from model.projection import Population, Projection
from model.scoring import Templates
from model.twodcca import Scatter, Sums
from model.view import Kind

DAMAGED_FACES = 400  # for each kind of damage
ORDINARY = 0.998  # the share of the set's photos that count as good enough to enrol
EVENTS = 100  # false matches that must have been seen at a rate for it to count as measured
MOST_PROBES = 4000
SEVERAL = 20  # people with more than one photo


def fit_prior(
    design: Design, people: Sequence[Sequence[Cutout]], advance: Callable[[], None]
) -> Prior:
    """`advance` is called for each view that is made, `work(design, people)` times in all."""
    strictest = EVENTS / max(len(people) * (len(people) - 1) / 2, 1)
    if strictest > design.default_rate or sum(len(each) > 1 for each in people) < SEVERAL:
        needed = int(np.sqrt(2 * EVENTS / design.default_rate)) + 2
        raise UnsupportedRate(
            f"A prior for the {design.name} engine takes {needed} people, {SEVERAL} of them with "
            f"several photos. Faces were found for {len(people)}."
        )

    views, hopeless = {}, []
    for kind in design.kinds:
        stacks = [_extract(kind, cutouts, advance) for cutouts in people]
        population = _population(kind, stacks, [each[0] for each in people], advance)
        rows, columns = population.mean.shape
        projection = Projection(kind.recipe, population, Sums.of([], (rows, columns)))
        views[kind.name] = population, _tail(kind, projection, stacks)
        damage = projection.damage(np.concatenate(stacks)).max(axis=1)
        hopeless.append(float(np.quantile(damage, ORDINARY)))
    strictest = max(float(f"{strictest:.0e}"), design.default_rate / 10)
    return Prior(views, hopeless[0], strictest, design.fingerprint)


def work(design: Design, people: Sequence[Sequence[Cutout]]) -> int:
    damaged_faces = len(DAMAGES) * min(len(people), DAMAGED_FACES)
    return len(design.kinds) * (sum(map(len, people)) + damaged_faces)


def _extract(kind: Kind, cutouts: Iterable[Cutout], advance: Callable[[], None]) -> Array:
    views = []
    for cutout in cutouts:
        views.append(kind.extract(cutout))
        advance()
    return np.array(views)


def _population(
    kind: Kind, stacks: list[Array], cutouts: list[Cutout], advance: Callable[[], None]
) -> Population:
    sums = Sums.of(stacks, stacks[0].shape[1:])
    people, photos = sums.counts
    left, right = (
        Scatter(side.between / people, side.within / (photos - people)) for side in sums.scatters()
    )
    random = np.random.default_rng(0)
    chosen = [cutouts[index] for index in random.permutation(len(cutouts))[:DAMAGED_FACES]]
    junk = []
    for damage in DAMAGES:
        spoiled = (replace(each, pixels=damaged(each.pixels, damage, random)) for each in chosen)
        junk.append(_extract(kind, spoiled, advance).mean(axis=0) - sums.mean)
    return Population(sums.mean, left, right, np.array(junk))


def _tail(kind: Kind, projection: Projection, stacks: list[Array]) -> Tail:
    owners = np.repeat(range(len(stacks)), [len(stack) for stack in stacks])[:MOST_PROBES]
    probes = projection.features(np.concatenate(stacks)[:MOST_PROBES])

    def impostors(people: dict[int, Array]) -> Array:
        cosines = Templates(kind, projection, list(people.values())).cosines(probes)
        return fisher(cosines[owners[:, None] != list(people)])

    single = impostors({index: stack[:1] for index, stack in enumerate(stacks)})
    centre, deviation = float(single.mean()), float(single.std())
    # Any large set has twins and wrong labels, so the very highest scores are left out.
    rates = np.geomspace(0.01, EVENTS / len(single), 12)
    normal = [-NormalDist().inv_cdf(rate) for rate in rates]
    slope, offset = np.polyfit(normal, (np.quantile(single, 1 - rates) - centre) / deviation, 1)

    several = {index: stack for index, stack in enumerate(stacks) if len(stack) > 1}
    alone = impostors({index: stack[:1] for index, stack in several.items()})
    gain = np.quantile(impostors(several), 0.999) - np.quantile(alone, 0.999)
    averaging = np.mean([1 - 1 / len(stack) for stack in several.values()])
    widening = max(gain, 0) / averaging / (offset + slope * NormalDist().inv_cdf(0.999))
    return Tail(centre, deviation, float(widening), float(offset), float(slope))
