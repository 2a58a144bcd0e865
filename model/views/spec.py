"""A view is a matrix made from a face, such as its pixels, its texture or its embedding."""

from collections.abc import Callable
from dataclasses import dataclass

from model.arrays import Array
from model.cca.projection import CcaParams
from model.imaging.crop import DecodedCrop


@dataclass(frozen=True)
class ViewSpec:
    """How a view is made and learned."""

    name: str
    extract: Callable[[DecodedCrop], Array]
    templates: Callable[[Array], Array]
    """Turns a person's (photos, h, l) into the matrices that a new face is compared with."""
    params: CcaParams
    margins: tuple[float, float]
    """How many times stricter than the promised rate to aim, with others enrolled and without.

    Strangers who share a camera, or an age and origin, are more alike than those of the prior.
    """
