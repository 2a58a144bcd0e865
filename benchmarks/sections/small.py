"""Measures small galleries, and galleries of people who look alike."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.contenders.contender import pooled
from benchmarks.contenders.faces import AnalysedFaces
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import RATES, Bench, rates_of
from benchmarks.trial import Photo, Trial
from model.arrays import Array, unit
from model.options import EngineName

DRAWS = 40


def sizes(bench: Bench, name: EngineName, work: str, faces: FaceSet, *counts: int) -> None:
    every = []
    for count in counts:
        random = np.random.default_rng(count)
        trials = [Trial.of(faces.drawn(count, random), 5) for _ in range(DRAWS)]
        every.append(bench.tallies(trials, name))
        row(f"`{name}`", f"{work}, galleries of {count}", *rates_of(every[-1]))
    totals = [pooled(column) for column in zip(*every, strict=True)]
    row(f"`{name}`", f"{work}, those pooled", *rates_of(totals))


def look_alikes(bench: Bench, faces: FaceSet) -> Iterator[Trial]:
    """Yield a person and the four nearest, against the 100 strangers nearest to their mean."""
    deep, names = bench.engine(), list(faces.known)
    deep.load([Trial.of(faces, 5)])
    strangers = [path for path in faces.strangers if deep.probes[Photo(path)]]
    own = (_embeddings(deep.enrolments, paths[:5]) for paths in faces.known.values())
    means = unit(np.array([each.mean(axis=0) for each in own]))
    others = _embeddings(deep.probes, strangers)
    for centre in np.random.default_rng(0).permutation(len(names))[:DRAWS]:
        five = np.argsort(-means @ means[centre])[:5]
        nearest = np.argsort(-others @ means[five].mean(axis=0))[:100]
        known = {names[index]: faces.known[names[index]] for index in five}
        yield Trial.of(FaceSet(known, [strangers[index] for index in nearest]), 5)


def _embeddings(faces: AnalysedFaces, paths: Sequence[Path]) -> Array:
    found = filter(None, (faces[Photo(path)] for path in paths))
    return unit(np.array([face.views["embedding"].ravel() for face in found]))


def show(bench: Bench) -> None:
    heading("Engine", f"Work, k=5, {DRAWS} draws", *RATES)
    for name in ("paper", "classic", "deep"):
        sizes(bench, name, "`orl`", bench.faces("orl").first(30), 1, 2, 5)
    lfw = bench.faces("lfw")
    sizes(bench, "deep", "`lfw`", lfw, 1, 2, 5, 20)
    row("`deep`", "`lfw`, look-alikes", *bench.rates(list(look_alikes(bench, lfw))))
