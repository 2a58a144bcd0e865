"""A face in a picture, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass

from model.arrays import Array
from model.box import Box
from model.imaging.crop import DecodedCrop
from model.views.liveness import Liveness, LivenessFailure
from model.views.quality import Quality


@dataclass(frozen=True, eq=False)
class Face:
    """All that recognition needs of one detected face. It does not keep its picture."""

    box: Box
    landmarks: Array
    """(5, 2) in the picture's pixels, or (0, 2) when none were found."""
    confidence: float
    picture_size: tuple[int, int]
    crop: DecodedCrop
    views: Mapping[str, Array]
    """The engine's first view, by name. A face that is to be enrolled has the others too."""
    quality: Quality
    jpeg: bytes
    """The crop as it is stored, for a face that is to be enrolled, and otherwise empty."""
    liveness: Liveness | None = None
    """None unless the check was asked for."""

    @property
    def live(self) -> float | None:
        """The liveness score, if the check was asked for and could be made."""
        return self.liveness.score if self.liveness else None

    @property
    def liveness_failure(self) -> LivenessFailure | None:
        return self.liveness.failure if self.liveness else None

    @property
    def may_match(self) -> bool:
        """Whether it may be compared with anyone: it is a face, and has not failed liveness."""
        return self.quality.is_face and not self.liveness_failure
