"""An engine's parts before they have a prior, which is all that fitting one needs."""

from collections.abc import Sequence
from dataclasses import dataclass

from model.detection.detector import Detector
from model.networks.ranges import Ranges
from model.views.spec import ViewSpec


@dataclass(frozen=True)
class EngineSpec:
    name: str
    detector: Detector
    views: Sequence[ViewSpec]
    """The first judges quality, and has all the weight until a gallery shows better."""
    default_rate: float
    """The false-match rate that applies unless the user sets another."""
    fingerprint: str
    """Changes whenever the same crop would give other views."""
    ranges: Ranges
    """Those by which its embedder is quantised. They are empty if none is."""
    network: str | None = None
    """The name of its embedder, if it has one."""
