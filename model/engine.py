"""An engine is a face finder and a list of views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from model import search
from model.arrays import Array, Pixels
from model.crop import Crop, Cutout
from model.errors import TooManyFaces
from model.face import Box, Face, LazyViews
from model.finder import Finder, Sighting
from model.picture import Picture
from model.prior import Prior
from model.quality import HOPELESS, Judge
from model.quantise import Ranges
from model.view import Kind, View

UPRIGHT = 0.75  # a quality that next to no face has when it is upside down
CLEARLY = 0.1  # better than upright, that a turned picture must be


@dataclass(frozen=True)
class Design:
    """An engine that lacks only its prior."""

    name: str
    finder: Finder
    kinds: Sequence[Kind]
    """The first judges quality, and has all the weight until a gallery shows better."""
    default_rate: float
    fingerprint: str
    """Changes whenever the same crop would give other views."""
    ranges: Ranges


class Engine:
    """Threads may share it."""

    def __init__(self, design: Design, prior: Prior) -> None:
        self.name = design.name
        self.fingerprint = design.fingerprint
        self.default_rate = design.default_rate
        self.strictest_rate = prior.strictest_rate
        self.views = [
            View(**vars(kind), population=population, tail=tail)
            for kind in design.kinds
            for population, tail in [prior.views[kind.name]]
        ]
        self._finder = design.finder
        self._judge = Judge(self.views[0], prior.hopeless)

    def look(
        self,
        picture: Picture,
        *,
        detect: bool = True,
        min_face: int = search.DEFAULT_MIN_FACE,
        max_faces: int = 100,
        keep: bool = False,
    ) -> list[Face]:
        """The picture's faces, largest first. With `keep`, each has a crop to store."""
        if not detect:
            landmarks = search.main_landmarks(self._finder, picture)
            everything = Sighting(np.array([(0, 0), picture.size]), landmarks, 1.0)
            return [self._face(picture, everything, search.take_whole(picture, landmarks), keep)]

        scale = search.search_scale(self._finder, picture.size, min_face)
        pixels = picture.resized(scale)

        def faces(pixels: Pixels, turns: int) -> list[Face]:
            sightings = search.sight(self._finder, pixels, picture.size, turns)
            sightings = [each for each in sightings if each.longer_side >= min_face]
            if len(sightings) > max_faces:
                raise TooManyFaces(
                    f"The image has about {len(sightings)} faces and the limit is {max_faces}. "
                    "Send it in parts."
                )
            confirmed = (search.confirm(self._finder, picture, each) for each in sightings)
            return [
                self._face(picture, each, search.cut_out(picture, each.landmarks), keep)
                for each in confirmed
                if each
            ]

        upright = faces(pixels, 0)
        if any(face.quality >= UPRIGHT for face in upright):
            return upright

        # A picture may lie on its side with no tag to say so, and upside down it still has a face.
        glance = picture.resized(search.glance_scale(picture.size, scale))
        qualities = {turns: _best_quality(faces(glance, turns)) for turns in (1, 3, 2)}
        turns = max(qualities, key=qualities.__getitem__)
        better = qualities[turns] > max(_best_quality(upright) + CLEARLY, HOPELESS)
        return (better and faces(pixels, turns)) or upright

    def views_of(self, crop: Crop) -> dict[str, Array]:
        """A stored face's views, whichever engine stored it."""
        cutout = Cutout.of(crop)
        if crop.finder != self._finder.name:
            found = search.landmarks_in(self._finder, crop)
            cutout = replace(cutout, landmarks=found) if len(found) else cutout
        return dict(LazyViews(self.views, cutout))

    def _face(self, picture: Picture, sighting: Sighting, cutout: Cutout, keep: bool) -> Face:
        crop = None
        if keep:  # take the views from what is stored, so that a rebuild gives the very same ones
            crop = cutout.stored(self._finder.name)
            cutout = Cutout.of(crop)
        box, views = Box.within(sighting.corners, picture.size), LazyViews(self.views, cutout)
        return Face(box, sighting.landmarks, sighting.confidence, views, self._judge, crop)


def _best_quality(faces: list[Face]) -> float:
    return max((face.quality for face in faces), default=0)
