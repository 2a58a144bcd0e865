"""A face in a picture. Its views are worked out when they are first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.crop import Crop, Cutout
from model.quality import Judge, Quality
from model.view import Kind


class Box(NamedTuple):
    x_min: int
    y_min: int
    x_max: int
    y_max: int

    @classmethod
    def within(cls, corners: Array, size: tuple[int, int]) -> "Box":
        return cls(*np.rint(corners).clip(0, size).astype(int).ravel().tolist())


class LazyViews(Mapping[str, Array]):
    """A cutout's views by name, so that one that has no weight costs nothing."""

    def __init__(self, kinds: Sequence[Kind], cutout: Cutout) -> None:
        self._extractors = {kind.name: kind.extract for kind in kinds}
        self._made: dict[str, Array] = {}
        self.cutout = cutout

    def __getitem__(self, name: str) -> Array:
        if name not in self._made:
            self._made[name] = self._extractors[name](self.cutout)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._extractors)

    def __len__(self) -> int:
        return len(self._extractors)


class Face:
    def __init__(
        self,
        box: Box,
        landmarks: Array,
        confidence: float,
        views: LazyViews,
        judge: Judge,
        crop: Crop | None,
    ) -> None:
        self.box = box
        self.landmarks = landmarks
        """(5, 2) in the picture's pixels, or (0, 2) when none were found."""
        self.confidence = confidence
        self.views = views
        self._judge = judge
        self._crop = crop
        self._judgement: Quality | None = None

    @property
    def crop(self) -> Crop:
        assert self._crop, "only a face from look(keep=True) can be stored"
        return self._crop

    @property
    def quality(self) -> float:
        """From 0, no more than damage, to 1."""
        return self.judgement.score

    @property
    def flaw(self) -> str | None:
        """Why the face is hopeless to enrol, if it is."""
        return self.judgement.flaw

    @property
    def judgement(self) -> Quality:
        # Not a cached_property: Python 3.11's has one lock for all faces, and this runs a network.
        if self._judgement is None:
            width = max(self.box.x_max - self.box.x_min, (self.box.y_max - self.box.y_min) * 0.75)
            self._judgement = self._judge(self.views, self.views.cutout, width)
        return self._judgement
