"""Sorts unlabelled faces into people, by average-linkage clustering of their calibrated likeness.

Two groups merge when their faces are alike on average and at the median, so one ambiguous face
cannot chain two people together. Likeness is nearly linear in each face's features, so a group is
kept as their mean, and memory grows only with the number of faces.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from statistics import median_low
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.view import View
from model.cca.projection import Features

# FALSE_MERGE_RATE, POOR_PENALTY and MEDIAN_SLACK were chosen on the fitting sets.
FALSE_MERGE_RATE = 0.03  # the share of faces that may reach the threshold with some stranger
MIN_FACES = 1000  # fewer faces are held to the threshold for so many, being often of one family
POOR_PENALTY = 0.05  # taken off the likeness for each poor face of a pair
BURST_LIKENESS = 0.85  # faces this alike are from one moment, and together weigh as one
# Groups that appear in photos together are different people. Large ones may share this much of the
# smaller one's photos, which allows for mirrors and collages.
MAX_SHARED_PHOTOS = 0.05
# A face that is like two people can lift a small group's average, so the median face must come
# this close to the threshold too. It is taken from a sample of at most so many.
MEDIAN_SLACK, MEDIAN_SAMPLE = 0.1, 32
SHORTLIST_SIZE, NEIGHBOURS = 64, 8  # for a group in each round: compared in full, then queued
FACES_PER_BLOCK, PAIRS_PER_BLOCK = 256, 2**23  # these bound the memory

Progress = Callable[[int], None]


class PileFace(NamedTuple):
    photo: int
    """The same number for all the faces of one photo."""
    matrix: Array
    """The face in the view that is compared, (h, l)."""
    poor: bool
    damaged: bool


def group_faces(
    view: View, faces: Iterable[PileFace], on_progress: Progress | None = None
) -> list[list[int]]:
    """Return the indices of each person's faces, with the largest group first.

    A group starts with its most typical face and ends with its most doubtful. A face that matches
    no other is a group of one. `on_progress` is told how many more faces have been searched for.
    """
    groups = _Groups(view, faces)
    if not groups.members:
        return []
    threshold = view.tail.threshold(FALSE_MERGE_RATE / max(len(groups.members), MIN_FACES))
    grown = groups.merge(groups.neighbours(list(groups.members), threshold, on_progress), threshold)
    while grown:  # a group that grew has new neighbours
        grown = groups.merge(groups.neighbours(grown, threshold), threshold)
    return sorted(map(groups.ranked, groups.members), key=lambda each: (-len(each), min(each)))


class _Groups:
    """The groups so far. Each has the index of one of its faces, and that row of the arrays."""

    def __init__(self, view: View, faces: Iterable[PileFace]) -> None:
        self._projection = view.untrained
        self._photos: list[set[int]] = []
        self._damaged: list[bool] = []
        blocks, faces = [], iter(faces)
        while block := list(islice(faces, FACES_PER_BLOCK)):
            matrices = np.stack([face.matrix for face in block])
            poor = np.array([face.poor for face in block], np.float32)
            penalties = view.offsets(matrices) / 2 + POOR_PENALTY * poor
            blocks.append((*self._projection.features(matrices), penalties))
            self._photos += [{face.photo} for face in block]
            self._damaged += [face.damaged for face in block]
        self.members = {index: [index] for index in range(len(self._photos))}
        self._group_of = list(self.members)
        self._weights = [1.0] * len(self.members)
        if blocks:
            self._identity, self._damage, self._penalties = map(
                np.concatenate, zip(*blocks, strict=True)
            )
            self._faces = self._identity.copy()

    def neighbours(
        self, some: list[int], threshold: float, on_progress: Progress | None = None
    ) -> Iterator[tuple[float, int, int]]:
        """Yield the likeness of each of some groups to the nearest few that reach the threshold."""
        everyone = np.array(list(self.members))
        identity, penalties = self._identity[everyone], self._penalties[everyone]
        step = max(PAIRS_PER_BLOCK // len(everyone), 1)
        for start in range(0, len(some), step):
            block = some[start : start + step]
            # Damage only lowers a likeness, so leaving it out gives an upper bound.
            bounds = self._identity[block] @ identity.T
            bounds -= penalties
            for group, row in zip(block, bounds, strict=True):
                near = np.flatnonzero(row >= threshold + self._penalties[group])
                if len(near) > SHORTLIST_SIZE:
                    near = near[np.argpartition(row[near], -SHORTLIST_SIZE)[-SHORTLIST_SIZE:]]
                others = [each for each in everyone[near].tolist() if each != group]
                pairs = zip(self._likeness(group, others).tolist(), others, strict=True)
                for likeness, other in heapq.nlargest(NEIGHBOURS, pairs):
                    if likeness >= threshold:
                        yield likeness, group, other
            if on_progress:
                on_progress(len(block))

    def merge(self, pairs: Iterable[tuple[float, int, int]], threshold: float) -> list[int]:
        """Merge pairs of groups, the most alike first, and return the groups that grew."""
        queue = [(-likeness, one, other) for likeness, one, other in pairs]
        heapq.heapify(queue)
        grown = set()
        while queue:
            _, one, other = heapq.heappop(queue)
            one, other = self._group_of[one], self._group_of[other]
            if one == other or (likeness := self._likeness(one, [other]).item()) < threshold:
                continue
            if queue and likeness < -queue[0][0]:  # one of them has grown since it was queued
                heapq.heappush(queue, (-likeness, one, other))
            elif self._may_merge(one, other, threshold):
                grown.add(self._join(one, other, likeness))
        return sorted(grown & self.members.keys())

    def ranked(self, group: int) -> list[int]:
        """A group's faces, from the most typical to the least."""
        members = np.array(self.members[group])
        order = np.argsort(-self._faces[members] @ self._identity[group], kind="stable")
        return list(members[order].tolist())

    def _likeness(self, group: int, others: list[int]) -> Array:
        one, rest = (Features(self._identity[i], self._damage[i]) for i in ([group], others))
        penalties = self._penalties[group] + self._penalties[others]
        return np.asarray(self._projection.likeness(one, rest)[0] - penalties)

    def _may_merge(self, one: int, other: int, threshold: float) -> bool:
        if self._damaged[one] and self._damaged[other]:  # they are alike for their damage
            return False
        photos = self._photos[one], self._photos[other]
        if len(photos[0] & photos[1]) > MAX_SHARED_PHOTOS * min(map(len, photos)):
            return False
        lower = min(self._median_cosine(one, other), self._median_cosine(other, one))
        return bool(lower - self._penalties[[one, other]].sum() >= threshold - MEDIAN_SLACK)

    def _median_cosine(self, group: int, other: int) -> float:
        """The lower median of the cosines between a group's faces and another group."""
        members = self.members[group]
        sample = members[:: len(members) // MEDIAN_SAMPLE + 1]
        return float(median_low(self._faces[sample] @ self._identity[other]))

    def _join(self, one: int, other: int, likeness: float) -> int:
        """Move the smaller group into the larger, and return that."""
        gone, kept = sorted((one, other), key=lambda group: len(self.members[group]))
        weights = self._weights[kept], self._weights[gone]
        if likeness >= BURST_LIKENESS:  # its faces share evenly in the one weight
            share = len(self.members[gone]) / (len(self.members[gone]) + len(self.members[kept]))
            self._weights[kept] = max(weights)
        else:
            share = weights[1] / sum(weights)
            self._weights[kept] = sum(weights)
        for means in self._identity, self._damage, self._penalties:
            means[kept] += share * (means[gone] - means[kept])
        self._damaged[kept] &= self._damaged[gone]
        self._photos[kept] |= self._photos[gone]
        self._photos[gone].clear()
        for face in self.members[gone]:
            self._group_of[face] = kept
        self.members[kept] += self.members.pop(gone)
        return kept
