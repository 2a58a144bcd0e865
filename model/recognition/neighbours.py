"""Lowers the scores of a face, or of a person, that is close to several enrolled people at once.

People of one age and origin, or before one camera, can be more alike than any cohort has shown. A
stranger of that kind then resembles several of them, and each of them resembles the others. Only
the nearest few count, so what is enrolled for some people changes nothing for the rest.

Two rings of neighbours are used. The inner one shows a few people who are very much alike. The
outer one shows many who are a little alike, and passes over a person's relatives.
"""

import numpy as np
from scipy.special import ndtri

from model.arrays import Array
from model.calibration.thresholds import Spread

RINGS = 2
INNER, OUTER = 3, 6  # neighbours in each ring
# These are in standard deviations of strangers' likenesses.
MIN_INNER = 1.75  # above the centre: an inner neighbour who is no nearer than this tells nothing
INNER_TOLERANCE = 0.8  # for the sum of the face's excess and the person's
INNER_MARGIN = 0.5  # the most that is taken off beyond the larger of the two
OUTER_TOLERANCE = 0.5  # for their mean


class Neighbourhood:
    """How near the nearest of so many other people usually are."""

    def __init__(self, spread: Spread, others: int, threshold: float) -> None:
        ranks = np.arange(1, min(INNER + OUTER, others) + 1)
        deviations = -ndtri((ranks - 0.375) / (others + 0.25))  # Blom's order statistics
        deviations[:INNER] = deviations[:INNER].clip(min=MIN_INNER)
        self._expected = np.tanh(spread.centre + spread.deviation * deviations).astype("f")
        self._deviation = spread.deviation
        # A nearer neighbour is probably the same person under a wrong label, and counts no more.
        self._nearest = threshold + spread.deviation

    def excess(self, likeness: Array) -> Array:
        """How much nearer than usual each row's neighbours are, (rings, rows).

        `likeness` is (rows, people), with −inf for a person who is left out.
        """
        return self._excess_of(_nearest(likeness)[1])

    def penalties(self, likeness: Array, people_excess: Array) -> Array:
        """What to take off each likeness of (faces, people), given each person's own excess."""
        nearest, values = _nearest(likeness)
        # A face's neighbours, beside one person, are its nearest people apart from that one.
        face_excess = np.repeat(self._excess_of(values)[..., None], likeness.shape[1], axis=2)
        for rank in range(min(INNER, nearest.shape[1])):
            apart = self._excess_of(np.delete(values, rank, axis=1))
            face_excess[:, np.arange(len(likeness)), nearest[:, rank]] = apart
        inner, outer = face_excess + people_excess[:, None]
        by_inner = inner - INNER_TOLERANCE * self._deviation
        # Where both are far above the usual, they show the same likeness, which counts only once.
        larger = np.maximum(face_excess[0], people_excess[0])
        by_inner = np.minimum(by_inner, larger + INNER_MARGIN * self._deviation)
        by_outer = outer / 2 - OUTER_TOLERANCE * self._deviation
        return np.asarray(np.maximum(by_inner, by_outer).clip(min=0))

    def _excess_of(self, nearest: Array) -> Array:
        """Take likenesses, highest first. A neighbour who is not there adds nothing."""
        count = min(nearest.shape[1], len(self._expected))
        above = nearest[:, :count].clip(max=self._nearest) - self._expected[:count]
        above[~np.isfinite(above)] = 0
        return np.array([above[:, :INNER].sum(1) / INNER, above[:, INNER:].sum(1) / OUTER])


def _nearest(likeness: Array) -> tuple[Array, Array]:
    """The columns and values of each row's highest: both rings, and one more to replace any."""
    count = min(INNER + OUTER + 1, likeness.shape[1])
    rows = np.arange(len(likeness))[:, None]
    columns = np.argpartition(likeness, -count, axis=1)[:, -count:]
    columns = columns[rows, np.argsort(-likeness[rows, columns], axis=1)]
    return columns, likeness[rows, columns]
