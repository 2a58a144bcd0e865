"""Finds faces with YuNet through OpenCV alone, as the peers do."""

from pathlib import Path

import cv2
import numpy as np

from model.arrays import Array
from model.networks.downloads import YUNET

MAX_SIDE = 1280
MIN_CONFIDENCE = 0.6


class OpenCvDetector:
    """Looks at up to 1280 pixels of a BGR picture, on one thread."""

    def __init__(self, models: Path) -> None:
        cv2.setNumThreads(1)
        path = str(models / YUNET.name)
        self._detector = cv2.FaceDetectorYN.create(path, "", (320, 320), MIN_CONFIDENCE)

    def faces(self, image: Array) -> Array:
        """Return (faces, 14) in the picture's pixels: x, y, width, height and five landmarks."""
        scale = min(1, MAX_SIDE / max(image.shape))
        small = image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale)
        self._detector.setInputSize(small.shape[1::-1])
        found = self._detector.detect(small)[1]
        return np.empty((0, 14), np.float32) if found is None else found[:, :14] / scale

    def central(self, image: Array) -> Array | None:
        """Return the row of the face nearest the centre, if there is a face."""
        faces = self.faces(image)
        offsets = faces[:, :2] + faces[:, 2:4] / 2 - np.divide(image.shape[1::-1], 2)
        return faces[np.linalg.norm(offsets, axis=1).argmin()] if len(faces) else None


def decoded(data: bytes) -> Array:
    """Decode a file as uint8 (height, width, 3), in BGR."""
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))


def with_border(image: Array) -> tuple[Array, int]:
    """Return the picture inside a black border, and its width. YuNet often misses a tight crop."""
    width = max(image.shape) // 4
    return np.pad(image, ((width, width), (width, width), (0, 0))), width
