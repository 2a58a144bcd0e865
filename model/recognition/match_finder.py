"""Finds whom many faces match, without scoring most of them in full.

Every correction to a cosine only lowers it or is known beforehand, so a cheap bound shows that most
faces match nobody. The result is that of `Scorer.scores`, to rounding.
"""

import numpy as np

from model.arrays import Array
from model.recognition.neighbours import RINGS
from model.recognition.results import Ranked
from model.recognition.scoring import Probes, Scorer

ROUNDING = 1e-5  # more than the error of a score in float32


class MatchFinder:
    """Searches one scorer's people. Threads may not share it."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._excess = np.zeros((len(scorer.rule.blends), RINGS, len(scorer.people)), np.float32)
        self._has_excess = np.zeros(len(scorer.people), bool)

    def find(self, probes: Probes, own: Array, threshold: float, top: int) -> list[list[Ranked]]:
        """For each face, up to `top` people who reach the threshold with it, best first.

        `own` has the index of each face's own person, who is left out.
        """
        scorer = self.scorer
        found: list[list[Ranked]] = [[] for _ in own]
        rows = np.flatnonzero(scorer.score_bound(probes, own) >= threshold - ROUNDING)
        if not len(rows):
            return found
        likenesses = scorer.likenesses(
            {n: each.rows(rows) for n, each in probes.items()}, own[rows]
        )
        # A person's neighbours cost a search of everyone, and matter only if that person may match.
        may_match = (scorer.rule.score(likenesses) >= threshold).any(axis=0)
        if len(people := np.flatnonzero(may_match & ~self._has_excess)):
            self._excess[..., people] = scorer.excess_of(people)
            self._has_excess[people] = True
        for row, scores in zip(rows, scorer.penalised(likenesses, self._excess), strict=True):
            found[row] = [each for each in scorer.best(scores, top) if each.score >= threshold]
        return found
