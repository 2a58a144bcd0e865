"""The three engines."""

import sys
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from model.alignment import CROP_SIDE, MARGIN, TEMPLATE
from model.cascade import Cascade
from model.crop import Cutout
from model.downloads import MOBILEFACENET, YUNET, checked, sha256
from model.embedder import Description, Embedder
from model.engine import Design, Engine
from model.errors import NetworkUnavailable
from model.picture import Picture
from model.prior import Prior
from model.projection import Recipe
from model.runtime import Network
from model.texture import texture
from model.view import Kind, each_photo, mean, mean_at_length
from model.yunet import YuNet

EngineName = Literal["deep", "classic", "paper"]

FITTED = Path(__file__).parent / "fitted"
DEFAULT_NETWORK = FITTED / "mobilefacenet"
CPU = "CPUExecutionProvider"
REVISION = 1  # of how views are made: raising it has every gallery derive its views again

PIXELS = Kind(
    "pixels",
    lambda cutout: cutout.grey(112, 92),
    each_photo,
    Recipe(rows=20, columns=None, ridge=0.1, scatter_inertia=1, mean_inertia=0.5),
    margin=4,
)
TEXTURE = Kind(
    "texture",
    texture,
    mean,
    Recipe(rows=32, columns=60, ridge=0.05, scatter_inertia=5, mean_inertia=3, erase_damage=True),
    margin=2,
)
# A network has learned from millions of faces, so a gallery may only nudge it, and drops nothing.
EMBEDDING = Recipe(
    rows=sys.maxsize,
    columns=None,
    ridge=3,
    scatter_inertia=200,
    mean_inertia=100,
    discount_damage=True,
)


def design_engine(name: EngineName, models: Path, network: Path | None, provider: str) -> Design:
    # Idle library threads spin, and requests already keep every core busy.
    cv2.setNumThreads(1)
    threadpool_limits(1)
    if name != "deep":
        kind = TEXTURE if name == "classic" else PIXELS
        return Design(name, Cascade(), [kind], 0.01, f"{name}-{REVISION}")

    finder = YuNet(Network(checked(models, YUNET), provider))
    description = Description.read(network or DEFAULT_NETWORK)
    weights = network / description.file if network else checked(models, MOBILEFACENET)
    fingerprint = f"{name}-{REVISION}-{description.digest(sha256(weights))}"
    embedder = Embedder(description, Network(weights, provider))
    embedding = Kind("embedding", embedder, mean_at_length, EMBEDDING, margin=1)
    return Design(name, finder, [embedding, TEXTURE], 0.001, fingerprint)


def prior_path(name: EngineName, network: Path | None) -> Path:
    return (network or DEFAULT_NETWORK) / "prior.npz" if name == "deep" else FITTED / f"{name}.npz"


def load_engine(
    name: EngineName, *, models: Path, network: Path | None = None, provider: str = CPU
) -> Engine:
    """A warm engine. `network` is the folder of a user's own embedder, for `deep`."""
    design, path = design_engine(name, models, network, provider), prior_path(name, network)
    if not path.exists() or (prior := Prior.load(path)).fingerprint != design.fingerprint:
        raise NetworkUnavailable(
            f"{path} is missing, or was fitted for another network or other settings. "
            "Run `facecca calibrate`."
        )
    engine = Engine(design, prior)
    blank = Cutout(np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8), TEMPLATE + MARGIN, whole=False)
    crop = blank.stored(design.finder.name)
    engine.look(Picture(crop.image))
    for view in engine.views:
        view.untrained.features(view.extract(blank)[None])
    return engine
