"""OpenCV's Viola–Jones cascade with regressed landmarks: a detector that needs no download."""

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.detection import landmarks
from model.detection.detector import Detection
from model.detection.haar import HaarCascade
from model.imaging.alignment import MARGIN, TEMPLATE

# Where the landmarks lie on average in the cascade's box, as fractions of its side.
IN_BOX = np.array([[0.318, 0.403], [0.699, 0.403], [0.509, 0.631], [0.348, 0.797], [0.666, 0.797]])
MAX_PIXELS_KEPT = 500_000  # after a larger picture, the classifier's buffers are freed
BORDER = 0.15  # the share of the side that is added around a picture, for tight crops


class Cascade:
    name = "cascade"
    min_face_width = 24

    def __init__(self) -> None:
        self._stages = landmarks.shipped_stages()
        self._frontal = HaarCascade("haarcascade_frontalface_alt2.xml")

    def find(self, pixels: Pixels) -> list[Detection]:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        border = round(min(grey.shape) * BORDER)
        grey = cv2.copyMakeBorder(grey, border, border, border, border, cv2.BORDER_REPLICATE)
        boxes, votes = self._frontal.classifier.detectMultiScale2(
            grey, scaleFactor=1.1, minNeighbors=2, minSize=(self.min_face_width,) * 2
        )
        if grey.size > MAX_PIXELS_KEPT:
            self._frontal.unload()
        found = []
        for (x, y, side, _), count in zip(boxes, votes, strict=True):
            corner = np.array([x, y], float) - border
            corners = np.array([corner, corner + side])
            found.append(Detection(corners, corner + IN_BOX * side, float(count / (count + 1))))
        return found

    def refine(self, crop: Pixels) -> Array:
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        return landmarks.descend(self._stages, grey, TEMPLATE + MARGIN)
