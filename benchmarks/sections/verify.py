"""Measures how often `/verify` takes two strangers of one group for one person."""

from collections.abc import Sequence

import numpy as np

from app.evaluation.tally import share
from app.photos.folders import people_in
from benchmarks.contenders.contender import Pair
from benchmarks.harness import heading, row
from benchmarks.sections.bench import Bench
from benchmarks.trial import Photo

PAIRS = 3000


def pairs_of(photos: Sequence[Photo]) -> list[Pair]:
    """Draw different pairs from photos that each show a different person."""
    every = np.column_stack(np.triu_indices(len(photos), 1))
    return [(photos[a], photos[b]) for a, b in np.random.default_rng(0).permutation(every)[:PAIRS]]


def show(bench: Bench) -> None:
    heading("`/verify`, pairs of strangers in `utk`", "Matched", "OpenCV")
    ours, peers = [], []
    for group, paths in people_in(bench.data / "utk").items():
        pairs = pairs_of([Photo(path) for path in paths])
        own, peer = (each.matched(pairs) for each in bench.contenders())
        row(group, share(own), share(peer))
        ours += own
        peers += peer
    row("all", share(ours), share(peers))
