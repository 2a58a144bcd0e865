"""The views that the engines use, and how each is learned."""

import math
import sys
from collections.abc import Callable

from model.arrays import Array
from model.calibration.degradations import ALL_SIGNS, WORN_SIGNS
from model.cca.projection import CcaParams
from model.imaging.crop import DecodedCrop
from model.views.spec import ViewSpec
from model.views.templates import each_photo, mean, mean_keeping_length
from model.views.texture import texture

PIXELS = ViewSpec(
    "pixels",
    lambda crop: crop.grey(112, 92),
    each_photo,
    CcaParams(
        rows=20,
        columns=None,
        ridge=0.1,
        prior_people=1,
        prior_mean_people=0.5,
        discount=WORN_SIGNS,
    ),
    adapts=True,
    rate_margin=4,
)
TEXTURE = ViewSpec(
    "texture",
    texture,
    mean,
    CcaParams(
        rows=32,
        columns=60,
        ridge=0.05,
        prior_people=5,
        prior_mean_people=3,
        erase_damage=True,
        discount=WORN_SIGNS,
    ),
    adapts=True,
    rate_margin=2,
    single_photo_penalty=0.08,
)
# A network has learned from millions of faces, so a gallery may only nudge it, and drops nothing.
# Its mean never moves, or what is enrolled for some would change the scores of the rest.
EMBEDDING_PARAMS = CcaParams(
    rows=sys.maxsize,
    columns=None,
    ridge=2,
    prior_people=1000,
    prior_mean_people=math.inf,
    discount=ALL_SIGNS,
)


def embedding(embedder: Callable[[DecodedCrop], Array]) -> ViewSpec:
    """The view that a network makes."""
    return ViewSpec("embedding", embedder, mean_keeping_length, EMBEDDING_PARAMS, mask_weight=1.5)
