"""YuNet (Wu, Peng and Yu 2023), the network that finds faces and their five landmarks."""

import cv2
import numpy as np

from model.alignment import MARGIN, TEMPLATE
from model.arrays import Array, Pixels
from model.finder import Sighting
from model.runtime import Network

STRIDES = (8, 16, 32)
LARGEST = 300  # the widest face that it was trained on, in its input's pixels
CLOSE_UP = 96  # the shorter side at which a picture is searched for faces wider than that
SUSPECTED, CONFIRMED = 0.5, 0.6  # the confidence needed at the first look and at the second
OVERLAP = 0.3


class YuNet:
    name = "yunet"
    smallest = 20

    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, pixels: Pixels) -> list[Sighting]:
        found = self._candidates(pixels, SUSPECTED)
        if (shorter := min(pixels.shape[:2])) > LARGEST:  # a close-up may be out of its range
            scale = CLOSE_UP / shorter
            small = cv2.resize(pixels, None, fx=scale, fy=scale)
            shrinking = np.array([[scale, 0, 0], [0, scale, 0]])
            found += [each.undone(shrinking) for each in self._candidates(small, SUSPECTED)]
        return _distinct(found)

    def refine(self, crop: Pixels) -> Array | None:
        found = self._candidates(crop, CONFIRMED)
        if not found:
            return None
        landmarks = np.array([each.landmarks for each in found])
        # Neighbouring cells each vote for the same face; a face beside it is further off.
        distances = np.linalg.norm(landmarks - TEMPLATE - MARGIN, axis=2).mean(axis=1)
        if distances.min() > 30:
            return None
        mean: Array = landmarks[distances < distances.min() + 8].mean(axis=0)
        return mean

    def _candidates(self, pixels: Pixels, confidence: float) -> list[Sighting]:
        """Every cell's guess that is that confident, overlapping ones included."""
        height, width = pixels.shape[:2]
        padded = [-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width)]
        batch = np.zeros((1, 3, *padded), np.float32)
        batch[0, :, :height, :width] = cv2.split(pixels)[::-1]  # it takes BGR
        outputs = self._network(batch)

        found = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = (output[0] for output in outputs[level::3])
            scores = np.sqrt(is_face * is_object).ravel()
            for index in np.flatnonzero(scores >= confidence):
                cell = np.array(divmod(index, padded[1] // stride)[::-1])
                centre, half = cell + boxes[index, :2], np.exp(boxes[index, 2:]) / 2
                corners = np.array([centre - half, centre + half]) * stride
                landmarks = (cell + points[index].reshape(5, 2)) * stride
                found.append(Sighting(corners, landmarks, float(scores[index])))
        return found


def _distinct(found: list[Sighting]) -> list[Sighting]:
    """The most confident of each group of overlapping guesses."""
    boxes = [[*each.corners[0], *(each.corners[1] - each.corners[0])] for each in found]
    kept = cv2.dnn.NMSBoxes(boxes, [each.confidence for each in found], 0, OVERLAP)
    return [found[index] for index in kept]
