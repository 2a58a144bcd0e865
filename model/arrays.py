"""Names for the kinds of array that the model passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""A picture: uint8, (height, width, 3) RGB or (height, width) grey."""

Array = NDArray[Any]
"""Numbers, whose shape and type the function that takes them states."""


def unit(vectors: Array, axis: int = -1) -> Array:
    """Scale vectors to length one; a zero vector stays zero."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), 1e-12)
    return scaled
