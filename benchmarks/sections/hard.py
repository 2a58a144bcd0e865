"""Measures the hard cases: masks, profiles, relatives, and people who share one camera."""

import numpy as np

from app.photos.folders import people_in, photos_in
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import RATES, Bench
from benchmarks.trial import Trial

MASKED_STRANGERS = 500
WEBCAM_DRAWS = 20


def masks(bench: Bench) -> list[Trial]:
    lfw = bench.faces("lfw")
    return [Trial.of(FaceSet(lfw.known, lfw.strangers[:MASKED_STRANGERS]), 5, probes="any mask")]


def profiles(bench: Bench) -> list[Trial]:
    return [Trial.of(bench.faces("profiles"), 5)]


def families(bench: Bench) -> list[Trial]:
    return [Trial.of(family, 3) for family in _families(bench)]


def one_relative_left_out(bench: Bench) -> list[Trial]:
    """Make a gallery without each member in turn, with all their photos as the stranger's."""
    return [
        Trial.of(family.only([name for name in family.known if name != absent]), 3)
        for family in _families(bench)
        for absent in family.known
    ]


def _families(bench: Bench) -> list[FaceSet]:
    folders = sorted(each for each in (bench.data / "families").iterdir() if each.is_dir())
    return [FaceSet(people_in(folder), []) for folder in folders]


def _among_lfw(bench: Bench, half: FaceSet) -> Trial:
    """Enrol these people beside 50 of lfw, whose own photos are not identified."""
    own, others = Trial.of(half, 5), Trial.of(bench.faces("lfw").first(50), 5)
    return Trial(own.enrolled + others.enrolled, own.probes, own.strangers)


def show(bench: Bench) -> None:
    heading("Work", *RATES)
    row("`lfw`, k=5, masked probes", *bench.rates(masks(bench)))
    row("`profiles`, k=5", *bench.rates(profiles(bench)))
    row("`families`, k=3", *bench.rates(families(bench)))
    row("`families`, k=3, each member left out in turn", *bench.rates(one_relative_left_out(bench)))

    folders = sorted(each for each in (bench.data / "webcam/live").iterdir() if each.is_dir())
    webcam = FaceSet({folder.name: photos_in(folder) for folder in folders}, [])
    half, random = len(folders) // 2, np.random.default_rng(0)
    for work, halves in (
        ("the first half", [webcam.first(half)]),
        (f"{WEBCAM_DRAWS} drawn halves", [webcam.drawn(half, random) for _ in range(WEBCAM_DRAWS)]),
    ):
        trials = [_among_lfw(bench, each) for each in halves]
        row(f"`webcam`, k=5, {work} among 50 of `lfw`", *bench.rates(trials))
