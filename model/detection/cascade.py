"""OpenCV's Viola–Jones cascade with regressed landmarks: a detector that needs no download."""

import threading
from pathlib import Path

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.detection import landmarks
from model.detection.detector import Detection
from model.imaging.alignment import MARGIN, TEMPLATE

# Where the landmarks lie on average in the cascade's box, as fractions of its side.
IN_BOX = np.array([[0.318, 0.403], [0.699, 0.403], [0.509, 0.631], [0.348, 0.797], [0.666, 0.797]])
MAX_PIXELS_KEPT = 500_000  # a classifier keeps its buffers, so one that saw more is dropped
BORDER = 0.15  # the share of the side that is added around a picture, for tight crops


class Cascade:
    name = "cascade"
    smallest = 24

    def __init__(self) -> None:
        self._stages = np.load(landmarks.SHIPPED)["stages"].astype(np.float32)
        self._local = threading.local()  # a shared classifier silently gives wrong boxes

    def find(self, pixels: Pixels) -> list[Detection]:
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        border = round(min(grey.shape) * BORDER)
        grey = cv2.copyMakeBorder(grey, border, border, border, border, cv2.BORDER_REPLICATE)
        boxes, votes = self._classifier().detectMultiScale2(
            grey, scaleFactor=1.1, minNeighbors=2, minSize=(self.smallest, self.smallest)
        )
        if grey.size > MAX_PIXELS_KEPT:
            del self._local.classifier
        found = []
        for (x, y, side, _), count in zip(boxes, votes, strict=True):
            corner = np.array([x, y], float) - border
            corners = np.array([corner, corner + side])
            found.append(Detection(corners, corner + IN_BOX * side, float(count / (count + 1))))
        return found

    def refine(self, crop: Pixels) -> Array:
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        return landmarks.descend(self._stages, grey, TEMPLATE + MARGIN)

    def _classifier(self) -> cv2.CascadeClassifier:
        if not hasattr(self._local, "classifier"):
            path = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
            self._local.classifier = cv2.CascadeClassifier(str(path))
        classifier: cv2.CascadeClassifier = self._local.classifier
        return classifier
