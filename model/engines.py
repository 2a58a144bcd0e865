"""Defines the three engines, and loads them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from model.analysis import Analyser
from model.calibration.prior import Prior
from model.detection.cascade import Cascade
from model.detection.yunet import YuNet
from model.engine import Engine
from model.engine_spec import EngineSpec
from model.errors import NetworkUnavailable
from model.imaging.crop import BLANK, DecodedCrop
from model.networks.description import NetworkDescription
from model.networks.downloads import YUNET, Download, checked, read_network
from model.networks.names import (
    CUSTOM_NETWORK,
    DEFAULT_NETWORK,
    FITTED,
    NetworkChoice,
    network_folder,
    network_name,
    shipped_networks,
)
from model.networks.ranges import Ranges
from model.networks.runtime import Network
from model.options import CPU, EngineName
from model.view_specs import PIXELS, TEXTURE, embedding
from model.views.embedder import Embedder
from model.views.liveness import LivenessModel

PRIOR_FILE = "prior.npz"
VIEWS_VERSION = 1  # raise it when views are made differently, so that galleries derive theirs again
# A digest covers the ranges that calibration measures, so a prior that is fitted again changes it.
EARLIER_DIGESTS = {"9517bb4fcfc89a30": "mobilefacenet"}  # as release 0.1.0 shipped it


@dataclass(frozen=True)
class EngineConfig:
    """Which engine, and where its networks are."""

    name: EngineName
    models: Path
    network: NetworkChoice | None
    """The embedder of `deep`: a shipped one's name, a folder, or None for the default."""
    provider: str

    @property
    def folder(self) -> Path:
        """The folder with the embedder's description and its prior."""
        return network_folder(self.network or DEFAULT_NETWORK)

    @property
    def description(self) -> NetworkDescription:
        return NetworkDescription.read(self.folder)

    @property
    def terms(self) -> str | None:
        """A restriction on the embedder's use, which its user must be told."""
        source = self.description.download
        return source.terms if source else None

    @property
    def embedder_download(self) -> Download | None:
        """The embedder's file in the models folder, or None if it lies beside its description."""
        description = self.description
        if not (source := description.download):
            return None
        first, *mirrors = source.urls
        download = Download(Path(description.file).name, first, source.sha256, tuple(mirrors))
        if self.network in (None, DEFAULT_NETWORK):
            return download
        return download._replace(command=f"{download.command} --network {self.network}")

    @property
    def downloads(self) -> list[Download]:
        """All that `deep` needs in the models folder."""
        return [each for each in (YUNET, self.embedder_download) if each]

    @property
    def prior_path(self) -> Path:
        if self.name == "deep":
            return self.folder / PRIOR_FILE
        return FITTED / f"{self.name}.npz"

    def spec(self, ranges: Ranges) -> EngineSpec:
        """Load the engine's detector and views. With no ranges, its embedder runs in floats."""
        # Idle library threads spin, and requests already keep every core busy.
        cv2.setNumThreads(1)
        threadpool_limits(1)
        if self.name != "deep":
            return EngineSpec(
                self.name,
                Cascade(),
                [TEXTURE if self.name == "classic" else PIXELS],
                default_rate=0.01,
                fingerprint=f"{self.name}-{VIEWS_VERSION}",
                ranges=ranges,
            )

        detector = YuNet(Network(read_network(checked(self.models, YUNET)), self.provider))
        embedder = self._embedder(ranges)
        return EngineSpec(
            self.name,
            detector,
            [embedding(embedder), TEXTURE],
            default_rate=0.001,
            fingerprint=f"deep-{VIEWS_VERSION}-{embedder.digest}",
            ranges=ranges,
            network=network_name(self.network or DEFAULT_NETWORK),
        )

    def measured(self, typical: Iterable[DecodedCrop]) -> EngineSpec:
        """The `spec` with ranges measured on these faces, if its embedder is to be quantised."""
        return self.spec(self._embedder({}).measure(typical) if self.name == "deep" else {})

    def _embedder(self, ranges: Ranges) -> Embedder:
        description, download = self.description, self.embedder_download
        path = checked(self.models, download) if download else self.folder / description.file
        return Embedder(description, path, self.provider, ranges)


def load_engine(
    name: EngineName, *, models: Path, network: NetworkChoice | None = None, provider: str = CPU
) -> Engine:
    """Load an engine and its prior, and warm it up."""
    config = EngineConfig(name, models, network, provider)
    prior = Prior.load(config.prior_path) if config.prior_path.exists() else None
    spec = config.spec(prior.ranges if prior else {})
    if not prior or prior.fingerprint != spec.fingerprint:
        raise NetworkUnavailable(
            f"{config.prior_path} is missing, or was fitted for another network or other "
            "settings. Run `facecca calibrate`."
        )
    engine = Engine(spec, prior, LivenessModel(models))
    Analyser(engine).analyse(BLANK.encode())  # the first run of each step is slow
    for view in engine.views:
        view.untrained.features(view.extract(BLANK)[None])
    return engine


def network_of_fingerprint(fingerprint: str) -> str | None:
    """Name the network that made views with this fingerprint, or None if their engine has none."""
    if not fingerprint.startswith("deep-"):
        return None
    digest = fingerprint.rpartition("-")[2]
    if digest in EARLIER_DIGESTS:
        return EARLIER_DIGESTS[digest]
    for name in shipped_networks():
        path = network_folder(name) / PRIOR_FILE
        if path.exists() and Prior.load(path).fingerprint.endswith(f"-{digest}"):
            return name
    return CUSTOM_NETWORK
