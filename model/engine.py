"""An engine is a face detector and a list of views, with their prior."""

from dataclasses import replace

from model.arrays import Array
from model.calibration.degradations import COMPLAINTS
from model.calibration.prior import Prior
from model.calibration.view import View
from model.detection.search import whole_picture
from model.engine_spec import EngineSpec
from model.imaging.crop import DecodedCrop
from model.imaging.picture import Picture
from model.views.liveness import LivenessModel
from model.views.quality import QualityModel


class Engine:
    """A loaded engine. It never changes, so threads may share it."""

    def __init__(self, spec: EngineSpec, prior: Prior, liveness_model: LivenessModel) -> None:
        self.name, self.detector, self.fingerprint = spec.name, spec.detector, spec.fingerprint
        self.network = spec.network
        self.default_rate, self.strictest_rate = spec.default_rate, prior.strictest_rate
        self.views = [View.of(view, prior.views[view.name]) for view in spec.views]
        self.quality_model = QualityModel(self.views[0].untrained, prior.max_damage, COMPLAINTS)
        self.liveness_model = liveness_model

    def views_of(
        self, jpeg: bytes, landmarks: Array, detector: str, whole: bool
    ) -> dict[str, Array]:
        """Derive the views of a stored crop.

        `detector` names the one that placed its landmarks. Each detector places them a little
        differently, so another's are found again with this engine's.
        """
        crop = DecodedCrop.decode(jpeg, landmarks, whole)
        if detector != self.detector.name:
            if whole:
                found: Array | None = whole_picture(self.detector, Picture(jpeg)).landmarks
            else:
                found = self.detector.refine(crop.pixels)
            if found is not None and len(found):
                crop = replace(crop, landmarks=found)
        return {view.name: view.extract(crop) for view in self.views}
