"""The three engines."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
from threadpoolctl import threadpool_limits

from model.cascade import Cascade
from model.crop import BLANK, Cutout
from model.damage import ALL_SIGNS, WORN_SIGNS
from model.downloads import MOBILEFACENET, YUNET, checked, read_network
from model.embedder import Description, Embedder
from model.engine import Design, Engine
from model.errors import NetworkUnavailable
from model.picture import Picture
from model.prior import Prior
from model.projection import Recipe
from model.quantise import Ranges
from model.runtime import CPU, Network
from model.texture import texture
from model.view import Kind, each_photo, mean, mean_at_length
from model.yunet import YuNet

EngineName = Literal["deep", "classic", "paper"]

FITTED = Path(__file__).parent / "fitted"
DEFAULT_NETWORK = FITTED / "mobilefacenet"
REVISION = 1  # of how views are made: raising it has every gallery derive its views again

PIXELS = Kind(
    "pixels",
    lambda cutout: cutout.grey(112, 92),
    each_photo,
    Recipe(rows=20, columns=None, ridge=0.1, scatter_inertia=1, mean_inertia=0.5),
    margins=(4, 4),
)
TEXTURE = Kind(
    "texture",
    texture,
    mean,
    Recipe(
        rows=32,
        columns=60,
        ridge=0.05,
        scatter_inertia=5,
        mean_inertia=3,
        erase_damage=True,
        discount=WORN_SIGNS,
    ),
    margins=(2, 2),
)
# A network has learned from millions of faces, so a gallery may only nudge it, and drops nothing.
EMBEDDING = Recipe(
    rows=sys.maxsize,
    columns=None,
    ridge=3,
    scatter_inertia=200,
    mean_inertia=100,
    discount=ALL_SIGNS,
)


@dataclass(frozen=True)
class Choice:
    """Which engine, and where its networks are."""

    name: EngineName
    models: Path
    network: Path | None
    """The folder of a user's own embedder, for `deep`."""
    provider: str

    @property
    def prior_path(self) -> Path:
        if self.name == "deep":
            return (self.network or DEFAULT_NETWORK) / "prior.npz"
        return FITTED / f"{self.name}.npz"

    def design(self, ranges: Ranges) -> Design:
        # Idle library threads spin, and requests already keep every core busy.
        cv2.setNumThreads(1)
        threadpool_limits(1)
        if self.name != "deep":
            kind = TEXTURE if self.name == "classic" else PIXELS
            return Design(self.name, Cascade(), [kind], 0.01, f"{self.name}-{REVISION}", ranges)

        finder = YuNet(Network(read_network(checked(self.models, YUNET)), self.provider))
        embedder = self._embedder(ranges)
        kinds = [Kind("embedding", embedder, mean_at_length, EMBEDDING, margins=(1, 10)), TEXTURE]
        return Design("deep", finder, kinds, 0.001, f"deep-{REVISION}-{embedder.digest}", ranges)

    def measured(self, typical: Iterable[Cutout]) -> Design:
        """The design, with its embedder quantised for faces like these if it is to be."""
        return self.design(self._embedder({}).measure(typical) if self.name == "deep" else {})

    def _embedder(self, ranges: Ranges) -> Embedder:
        description = Description.read(self.network or DEFAULT_NETWORK)
        own = self.network and self.network / description.file
        return Embedder(
            description, own or checked(self.models, MOBILEFACENET), self.provider, ranges
        )


def load_engine(
    name: EngineName, *, models: Path, network: Path | None = None, provider: str = CPU
) -> Engine:
    """A warm engine."""
    choice = Choice(name, models, network, provider)
    prior = Prior.load(choice.prior_path) if choice.prior_path.exists() else None
    design = choice.design(prior.ranges if prior else {})
    if not prior or prior.fingerprint != design.fingerprint:
        raise NetworkUnavailable(
            f"{choice.prior_path} is missing, or was fitted for another network or other "
            "settings. Run `facecca calibrate`."
        )
    engine = Engine(design, prior)
    engine.look(Picture(BLANK.stored(design.finder.name).image))
    for view in engine.views:
        view.untrained.features(view.extract(BLANK)[None])
    return engine
