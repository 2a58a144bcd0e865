"""A view is a matrix made from a face, such as its pixels, its texture or its embedding."""

from collections.abc import Callable
from dataclasses import dataclass

from model.arrays import Array
from model.cca.projection import CcaParams
from model.imaging.crop import DecodedCrop
from model.views.templates import TemplateRule


@dataclass(frozen=True)
class ViewSpec:
    """How a view is made and learned."""

    name: str
    extract: Callable[[DecodedCrop], Array]
    templates: TemplateRule
    """Turns a person's (photos, h, l) into the matrices that a new face is compared with."""
    params: CcaParams
    adapts: bool = False
    """Whether the threshold rises with the scores between the gallery's own people.

    That is needed where they shape most of the projection, since the prior then says little.
    """
    rate_margin: float = 1
    """How many times stricter than the promised rate a threshold that adapts is aimed."""
    single_photo_penalty: float = 0
    """What is taken off the likeness to a person who has one photo.

    2DCCA then cannot tell that photo's light and pose from its face, and strangers share those.
    """
    mask_weight: float = 0
    """How much masked copies count in the prior, beside the differences between real photos."""
