"""Turns an image's bytes into faces. It knows no gallery and keeps no state.

bytes → picture → detections → aligned crops → faces
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from model import turns
from model.detection import search
from model.detection.detector import Detection, largest_first
from model.detection.face_check import may_be_face
from model.detection.selection import select, within_limit
from model.engine import Engine
from model.errors import CutShort
from model.face import Face
from model.imaging.crop import DecodedCrop
from model.imaging.picture import Picture
from model.options import (
    DEFAULT_LIMITS,
    DEFAULT_MIN_FACE,
    DEFAULT_OPTIONS,
    DetectOptions,
    PictureLimits,
)
from model.timing import stage
from model.views.quality import NOT_A_FACE, is_cut_off

Describer = Callable[[Detection], Face]


class Analyser(NamedTuple):
    """An engine, and the limits on the pictures that it is given."""

    engine: Engine
    limits: PictureLimits = DEFAULT_LIMITS

    def analyse(
        self, image: bytes, options: DetectOptions = DEFAULT_OPTIONS, *, to_enrol: bool = False
    ) -> list[Face]:
        """Find and describe the faces that the options select, largest first."""
        with stage("find"):
            picture = Picture(image, self.limits, options.min_face)
        face_at = self.describer(picture, options, to_enrol=to_enrol)
        return [face_at(each) for each in self.find(picture, options, face_at)]

    def one_face(self, image: bytes, options: DetectOptions, *, to_enrol: bool = False) -> Face:
        """The face that the options select, or else the picture's clear subject."""
        choice = "auto" if options.face is None else options.face
        [face] = self.analyse(
            image, replace(options, face=choice, required=True), to_enrol=to_enrol
        )
        return face

    def describer(
        self, picture: Picture, options: DetectOptions, *, to_enrol: bool = False
    ) -> Describer:
        """Bind `describe` to one picture, with a cache, since `find` may describe a face too."""
        return cache(partial(self.describe, picture, options=options, to_enrol=to_enrol))

    def find(
        self, picture: Picture, options: DetectOptions, face_at: Describer, *, upright: bool = False
    ) -> list[Detection]:
        """The detections that the options select, largest first.

        A picture that is known to be `upright`, as a camera's frame is, is not tried turned.
        """

        def quality(detection: Detection) -> float:
            return face_at(detection).quality.score

        detect = cache(partial(self.detect, picture, options))
        scale = search.search_scale(self.engine.detector, picture.size, options.min_face)
        if options.detect and options.any_angle:
            found = turns.at_any_angle(partial(detect, scale), quality)
            found = within_limit(found, picture.size, options, self.limits.faces)
        elif options.detect and not upright:
            coarse = search.coarse_scale(picture.size, scale)
            found = turns.right_way_up(detect, quality, scale, coarse)
        else:
            found = detect(scale, 0)
        if picture.missing and not found:  # its face may have been in the missing part
            raise CutShort
        return select(found, picture.size, options)

    def detect(
        self, picture: Picture, options: DetectOptions, scale: float, degrees: int = 0
    ) -> list[Detection]:
        """The faces that are upright after a turn by this angle.

        Only doubtful ones get a closer look here. That often means decoding a JPEG again, finer, so
        for the others it is left to `describe`, which most faces in a camera's frames never need.
        """
        detector = self.engine.detector
        with stage("find"):
            if not options.detect:
                return [search.whole_picture(detector, picture)]
            rough = search.find(detector, picture, scale, degrees)
            smallest = options.min_face or DEFAULT_MIN_FACE
            rough = [each for each in rough if each.longer_side >= smallest]
            rough = within_limit(rough, picture.size, options, self.limits.faces)
            sure = [each for each in rough if search.is_sure(each)]
            doubtful = [each for each in rough if not search.is_sure(each)]
            return largest_first([*sure, *search.confirmed(detector, picture, doubtful)])

    def describe(
        self,
        picture: Picture,
        detection: Detection,
        options: DetectOptions,
        *,
        to_enrol: bool = False,
    ) -> Face:
        """Cut a detected face out, and work out its first view, quality and liveness.

        A face that is `to_enrol` gets all its views, and its crop as a JPEG. It is also checked to
        be a face at all, as is a whole picture, for which no detector has vouched.
        """
        engine, whole, jpeg = self.engine, not options.detect, b""
        if picture.missing and picture.missing.overlaps(detection.box(picture.size)):
            raise CutShort("The image is cut short, in the middle of a face.")
        with stage("find"):
            if not whole and search.is_sure(detection):  # its landmarks are still rough
                [detection] = search.confirmed(engine.detector, picture, [detection])
            crop = (search.take_whole if whole else search.cut_out)(picture, detection.landmarks)
            if to_enrol:  # the views come from what is stored, so that a rebuild gives the same
                jpeg = crop.encode()
                crop = DecodedCrop.decode(jpeg, crop.landmarks, crop.whole)
            is_face = may_be_face(crop) if whole or to_enrol else True
        with stage("match"):
            wanted = engine.views if to_enrol else engine.views[:1]
            views = {view.name: view.extract(crop) for view in wanted}
            box = detection.box(picture.size)
            quality = engine.quality_model.assess(views[engine.views[0].name], crop, box)
            liveness = None
            if options.liveness:
                liveness = engine.liveness_model.assess(picture, detection, whole=whole)
        landmarks, confidence = detection.landmarks, detection.confidence
        if not is_face:
            quality = NOT_A_FACE
        elif not whole and is_cut_off(landmarks, picture.size):
            quality = quality._replace(poor=True)
        return Face(box, landmarks, confidence, picture.size, crop, views, quality, jpeg, liveness)
