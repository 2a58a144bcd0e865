"""Turns an image's bytes into faces. It knows no gallery and keeps no state.

bytes → picture → detections → aligned crops → faces
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from model.detection import search
from model.detection.detector import Detection
from model.detection.face_check import may_be_face
from model.detection.selection import select
from model.engine import Engine
from model.errors import TooManyFaces
from model.face import Face
from model.imaging.crop import DecodedCrop
from model.imaging.picture import Picture
from model.options import DetectOptions, PictureLimits
from model.timing import stage
from model.views.quality import MIN_ENROLMENT_QUALITY, NOT_A_FACE, is_cut_off

UPRIGHT_QUALITY = 0.75  # almost no face reaches this quality when it is upside down
MIN_QUALITY_GAIN = 0.1  # by which a turned picture's best face must beat the upright one's
DEFAULT_OPTIONS, DEFAULT_LIMITS = DetectOptions(), PictureLimits()


class Analyser(NamedTuple):
    """An engine, and the limits on the pictures that it is given."""

    engine: Engine
    limits: PictureLimits = DEFAULT_LIMITS

    def analyse(
        self, image: bytes, options: DetectOptions = DEFAULT_OPTIONS, *, to_enrol: bool = False
    ) -> list[Face]:
        """Find and describe the faces that the options select, largest first."""
        with stage("find"):
            picture = Picture(image, self.limits)
        if not options.detect:
            with stage("find"):
                whole = search.whole_picture(self.engine.detector, picture)
            select([whole], picture.size, options)  # refuses the index of a second face
            return [self.describe(picture, whole, options, to_enrol=to_enrol)]

        # Cached, because a face that shows which way up the picture is may then be selected.
        @cache
        def face_at(detection: Detection) -> Face:
            return self.describe(picture, detection, options, to_enrol=to_enrol)

        @cache
        def detections(scale: float, turns: int) -> list[Detection]:
            with stage("find"):
                return self.detect(picture, options.min_face, scale, turns)

        def best_quality(found: list[Detection]) -> float:
            return max((face_at(each).quality.score for each in found), default=0)

        scale = search.search_scale(self.engine.detector, picture.size, options.min_face)
        found = detections(scale, 0)
        if not any(face_at(each).quality.score >= UPRIGHT_QUALITY for each in found):
            # The picture may be turned with no tag to say so, so try each turn at a coarse scale.
            coarse = search.coarse_scale(picture.size, scale)
            qualities = {turns: best_quality(detections(coarse, turns)) for turns in (1, 3, 2)}
            turns = max(qualities, key=qualities.__getitem__)
            if qualities[turns] > max(
                best_quality(found) + MIN_QUALITY_GAIN, MIN_ENROLMENT_QUALITY
            ):
                found = detections(scale, turns) or found
        return [face_at(each) for each in select(found, picture.size, options)]

    def one_face(self, image: bytes, options: DetectOptions, *, to_enrol: bool = False) -> Face:
        """The face that the options select, or else the picture's clear subject."""
        choice = "auto" if options.face is None else options.face
        return self.analyse(image, replace(options, face=choice, required=True), to_enrol=to_enrol)[
            0
        ]

    def detect(self, picture: Picture, min_face: int, scale: float, turns: int) -> list[Detection]:
        """The faces that are upright after some quarter turns, with exact landmarks."""
        detector = self.engine.detector
        rough = search.find(detector, picture, scale, turns)
        rough = [each for each in rough if each.longer_side >= min_face]
        if len(rough) > self.limits.faces:
            raise TooManyFaces(
                f"The image has about {len(rough)} faces and the limit is {self.limits.faces}. "
                "Send it in parts."
            )
        return list(search.confirmed(detector, picture, rough))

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
        with stage("find"):
            crop = (search.take_whole if whole else search.cut_out)(picture, detection.landmarks)
            if to_enrol:  # the views come from what is stored, so that a rebuild gives the same
                jpeg = crop.encode()
                crop = DecodedCrop.decode(jpeg, crop.landmarks, crop.whole)
            is_face = may_be_face(crop) if whole or to_enrol else True
        with stage("match"):
            views = {
                view.name: view.extract(crop) for view in engine.views[: None if to_enrol else 1]
            }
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
