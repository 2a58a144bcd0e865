"""Two signs that a head is seen from the side, neither of which needs a download."""

import threading
from pathlib import Path

import cv2
import numpy as np

from model.arrays import Array

SEARCH_SIDE, BORDER, MIN_HEAD = 80, 14, 32  # pixels
MIN_NOSE_OFFSET = 0.3  # as a share of the distance from the eyes to the mouth

_local = threading.local()  # a shared classifier silently gives wrong boxes


def is_turned_aside(landmarks: Array) -> bool:
    """Whether, of (5, 2) landmarks, the nose lies far beside the line from eyes to mouth."""
    points = landmarks @ np.array([1, 1j])
    eyes, nose, mouth = points[:2].mean(), points[2], points[3:].mean()
    beside = ((nose - eyes) * (mouth - eyes).conjugate()).imag
    return bool(abs(beside) > MIN_NOSE_OFFSET * abs(mouth - eyes) ** 2)


def shows_profile(grey: Array) -> bool:
    """Whether OpenCV's profile cascade finds a head, facing either way, that fills much of it."""
    if not hasattr(_local, "classifier"):
        path = Path(cv2.__file__).parent / "data" / "haarcascade_profileface.xml"
        _local.classifier = cv2.CascadeClassifier(str(path))
    scale = SEARCH_SIDE / max(grey.shape)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.copyMakeBorder(small, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_REPLICATE)
    return any(
        len(_local.classifier.detectMultiScale(each, minNeighbors=1, minSize=(MIN_HEAD, MIN_HEAD)))
        for each in (small, cv2.flip(small, 1))
    )
