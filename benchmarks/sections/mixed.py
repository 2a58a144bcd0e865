"""Measures whether what is enrolled for some people, in poor light or by mistake, harms others."""

import numpy as np

from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import RATES, Bench
from benchmarks.trial import Photo, Trial

DRAWS = 20
STRANGERS = 200
K = 3


def beside_harsh_crops(lfw: FaceSet, yaleb: FaceSet, seed: int) -> dict[str, Trial]:
    random = np.random.default_rng(seed)
    twenty, twelve = Trial.of(lfw.drawn(20, random), K), yaleb.drawn(12, random)
    trials = {"20 of `lfw` alone": twenty}
    for k in (K, 10):
        crops = Trial.of(twelve, k, cropped=True)
        enrolled = twenty.enrolled + crops.enrolled
        work = f"the 20, after 12 of `yaleb` are enrolled with {k} crops each"
        trials[work] = Trial(enrolled, twenty.probes, twenty.strangers)
        trials[f"those 12, with {k} crops each"] = Trial(enrolled, crops.probes)
    return trials


def with_mistakes(lfw: FaceSet, seed: int) -> dict[str, Trial]:
    """Enrol three people, the first under two names, and identify the other two.

    A photo is misfiled under each person's name: the next person's last one, or a stranger's.
    """
    random = np.random.default_rng(seed)
    enough = FaceSet({name: own for name, own in lfw.known.items() if len(own) > 2 * K}, [])
    people = enough.drawn(3, random).known
    first, *others = names = list(people)
    sound = [(name, Photo(path)) for name in names for path in people[name][:K]]
    twice = sound + [(f"{first} again", Photo(path)) for path in people[first][K : 2 * K]]
    swapped = [Photo(people[name][-1]) for name in (*others, first)]
    foreign = [Photo(lfw.strangers[index]) for index in random.permutation(len(lfw.strangers))]
    galleries = {
        "three people, with no mistakes": sound,
        "one under a second name, and three of their photos misfiled": [
            *twice,
            *zip(names, swapped, strict=True),
        ],
        "one under a second name, and three strangers' photos misfiled": [
            *twice,
            *zip(names, foreign[:3], strict=True),
        ],
    }
    probes = [(name, Photo(path)) for name in others for path in people[name][K:-1]]
    return {work: Trial(enrolled, probes, foreign[3:]) for work, enrolled in galleries.items()}


def show(bench: Bench) -> None:
    lfw = FaceSet(bench.faces("lfw").known, bench.faces("lfw").strangers[:STRANGERS])
    draws = [
        beside_harsh_crops(lfw, bench.faces("yaleb"), seed) | with_mistakes(lfw, seed)
        for seed in range(DRAWS)
    ]
    heading(f"Work, k={K}, {DRAWS} draws", *RATES)
    for work in draws[0]:
        row(work, *bench.rates([draw[work] for draw in draws]))
