"""Templates are the matrices that stand for a person when a new face is compared with them."""

import numpy as np

from model.arrays import Array, unit


def each_photo(photos: Array) -> Array:
    return photos


def mean(photos: Array) -> Array:
    return np.asarray(photos.mean(0, np.float32, keepdims=True))


def mean_at_length(photos: Array) -> Array:
    """The mean of vectors, scaled to their average length, since their length tells quality."""
    lengths = np.sqrt(np.einsum("nij,nij->n", photos, photos))
    scaled: Array = unit(photos.sum(0, keepdims=True), axis=1) * (lengths.sum() / len(photos))
    return scaled
