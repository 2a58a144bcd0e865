"""Estimates how high strangers may score against one particular face.

Every view packs some kinds of face closer together than others: to a network, two unrelated
infants are as alike as two photos of one adult. One threshold for all would name those strangers.
A broad set of faces, the cohort, is therefore clustered with no labels. Only each cluster's mean
and covariance are kept, so the prior holds no one's face and knows nothing of age or origin.
"""

from typing import NamedTuple

import numpy as np

from model.arrays import Array

MAX_CLUSTERS = 24
FACES_PER_CLUSTER = 140  # on average, at the least
MIN_CLUSTER_FACES = 50  # a smaller cluster is dropped: it would be unreliable, and too personal
# A covariance is kept as its principal axes, and one variance for all its other directions.
MAX_AXES, MAX_VALUES_PER_CLUSTER = 64, 2**15
FACES_PER_AXIS = 4  # at the least, so that the axes cannot give any one face away
DEVIATIONS = 4.5  # above a cluster's mean, which is about where thresholds lie


class Cohort(NamedTuple):
    means: Array
    """(clusters, size)."""
    axes: Array
    """(clusters, axes, size): principal directions, each scaled by its extra deviation."""
    residuals: Array
    """(clusters,): the variance that every direction has."""
    typical: Array
    """(2,): the `highest_likeness` that few faces fall below, and that of the median face."""

    @classmethod
    def fit(cls, features: Array) -> "Cohort":
        """Cluster the features of different people's faces, (faces, size).

        `typical` is left at zero, because it must be measured on other faces than these.
        """
        from scipy.cluster.vq import kmeans2  # only fitting needs it, and it takes 6 MB

        count = int(np.clip(len(features) // FACES_PER_CLUSTER, 1, MAX_CLUSTERS))
        labels = kmeans2(features, count, iter=25, minit="points", rng=np.random.default_rng(0))[1]
        clusters = (features[labels == label] for label in range(count))
        parts = [_describe(each) for each in clusters if len(each) >= MIN_CLUSTER_FACES]
        means, axes, residuals = (np.array(part, np.float32) for part in zip(*parts, strict=True))
        return cls(means, axes, residuals, np.zeros(2, np.float32))

    def offsets(self, features: Array) -> Array:
        """How much higher strangers score against each face than against a typical one."""
        # A face that is far from every cluster is no safer for it, so there is a floor.
        floor, median = self.typical
        return np.asarray(self.highest_likeness(features).clip(min=floor) - median)

    def highest_likeness(self, features: Array) -> Array:
        """The cosine with each face that strangers from the nearest cluster very seldom reach."""
        along = features @ self.axes.reshape(-1, features.shape[1]).T
        variances = np.square(along).reshape(len(features), *self.axes.shape[:2]).sum(axis=2)
        deviations = np.sqrt(variances + self.residuals)
        return np.asarray((features @ self.means.T + DEVIATIONS * deviations).max(axis=1))

    def cluster_of(self, features: Array) -> Array:
        """The index of the cluster that each face is nearest to."""
        return np.asarray((features @ self.means.T - np.square(self.means).sum(1) / 2).argmax(1))


def _describe(features: Array) -> tuple[Array, Array, float]:
    """A cluster's mean, its principal axes and the variance that they leave in each direction."""
    mean, size = features.mean(axis=0), features.shape[1]
    _, singular, directions = np.linalg.svd(features - mean, full_matrices=False)
    variances = singular**2 / (len(features) - 1)
    axes = np.zeros((max(min(MAX_AXES, size // 2, MAX_VALUES_PER_CLUSTER // size), 1), size))
    kept = min(len(axes), len(features) // FACES_PER_AXIS)
    residual = float(variances[kept:].sum() / max(size - kept, 1))
    axes[:kept] = directions[:kept] * np.sqrt((variances[:kept] - residual).clip(min=0))[:, None]
    return mean, axes, residual
