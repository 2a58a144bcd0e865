"""Measures how often strangers are named when people of their age, origin and sex are enrolled."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from app.evaluation.tally import Share, Tally
from app.photos.folders import people_in
from benchmarks.contenders.contender import pooled
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from benchmarks.sections.bench import Bench
from benchmarks.trial import Photo, Trial

SHAPES = (20, 40), (4, 20)  # so many of the group, and so many of lfw beside them
DRAWS = 10


def trials(photos: list[Path], lfw: FaceSet, own: int, others: int) -> Iterable[Trial]:
    """Yield galleries of some of a group among people of lfw, with the rest of it as strangers."""
    random = np.random.default_rng(own)
    for _ in range(DRAWS):
        order = [photos[index] for index in random.permutation(len(photos))]
        people = {path.name: [path] for path in order[:own]} | lfw.drawn(others, random).known
        trial = Trial.of(FaceSet(people, order[own:]), 1)
        yield Trial(trial.enrolled, [], trial.strangers)


def by_group(bench: Bench, own: int, others: int) -> list[list[Tally]]:
    """Return the engine's tally for each group in order of name, then the peer's."""
    groups, lfw = people_in(bench.data / "utk").values(), bench.faces("lfw")
    both = [bench.tallies(list(trials(photos, lfw, own, others))) for photos in groups]
    return [list(column) for column in zip(*both, strict=True)]


def worst(tallies: Iterable[Tally]) -> Share:
    return max(filter(None, (tally.named for tally in tallies)), key=lambda named: named.rate)


def show(bench: Bench) -> None:
    shapes = [f"{own} among {others}" for own, others in SHAPES]
    ours, peers = zip(*(by_group(bench, *shape) for shape in SHAPES), strict=True)
    columns, deep = [*ours, *peers], bench.engine()
    named = (f"{who}, {shape}" for who in ("Named", "OpenCV") for shape in shapes)
    heading(f"`utk`, k=1, {DRAWS} draws", *named, "Refused", "No face")
    everyone = []
    for index, (group, paths) in enumerate(people_in(bench.data / "utk").items()):
        photos = [Photo(path) for path in paths]
        everyone += photos
        rates = (column[index].named for column in columns)
        row(group, *rates, deep.refused(photos), deep.not_found(photos))
    row("worst group", *map(worst, columns), None, None)
    rates = (pooled(column).named for column in columns)
    row("all", *rates, deep.refused(everyone), deep.not_found(everyone))
