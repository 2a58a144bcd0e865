"""YuNet (Wu, Peng and Yu 2023), the network that finds faces and their five landmarks."""

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.detection.detector import Detection
from model.imaging.alignment import MARGIN, TEMPLATE
from model.networks.runtime import Network

STRIDES = (8, 16, 32)
MAX_FACE_WIDTH = 400  # the widest face that it finds reliably, in its input's pixels
CLOSE_UP_SIDE = 96  # the shorter side at which a picture is searched for faces wider than that
REFINE_TRIM = 16  # pixels of a crop's margin that refining can do without
FIND_CONFIDENCE, REFINE_CONFIDENCE = 0.5, 0.6  # the least that each step accepts
MAX_OVERLAP = 0.3  # of two boxes, beyond which only the more confident one is kept
# These two are mean distances of five landmarks from their aligned places, in a crop's pixels.
MAX_LANDMARK_SHIFT = 30  # a candidate further off is not the face that the crop was cut for
SAME_FACE_DISTANCE = 8  # candidates within this of the nearest one are averaged


class YuNet:
    name = "yunet"
    min_face_width = 18

    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, pixels: Pixels) -> list[Detection]:
        points, scores = self._candidates(pixels, FIND_CONFIDENCE)
        shorter = min(pixels.shape[:2])
        if shorter > MAX_FACE_WIDTH:  # a close-up may be too wide, so search a small copy too
            scale = CLOSE_UP_SIDE / shorter
            small = cv2.resize(pixels, None, fx=scale, fy=scale)
            close_points, close_scores = self._candidates(small, FIND_CONFIDENCE)
            points = np.concatenate([points, close_points / scale])
            scores = np.concatenate([scores, close_scores])
        boxes = np.hstack([points[:, 0], points[:, 1] - points[:, 0]])
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0, MAX_OVERLAP)
        return [Detection(points[each, :2], points[each, 2:], float(scores[each])) for each in kept]

    def refine(self, crop: Pixels) -> Array | None:
        trimmed = crop[REFINE_TRIM:-REFINE_TRIM, REFINE_TRIM:-REFINE_TRIM]
        points, _ = self._candidates(trimmed, REFINE_CONFIDENCE)
        landmarks = points[:, 2:] + REFINE_TRIM
        # Neighbouring cells each vote for the same face; a face beside it is further off.
        distances = np.linalg.norm(landmarks - TEMPLATE - MARGIN, axis=2).mean(axis=1)
        if (nearest := distances.min(initial=np.inf)) > MAX_LANDMARK_SHIFT:
            return None
        mean: Array = landmarks[distances < nearest + SAME_FACE_DISTANCE].mean(axis=0)
        return mean

    def _candidates(self, pixels: Pixels, confidence: float) -> tuple[Array, Array]:
        """The two corners and five landmarks, (n, 7, 2), and the score of each confident cell."""
        height, width = pixels.shape[:2]
        padded = [-(-side // STRIDES[-1]) * STRIDES[-1] for side in (height, width)]
        batch = np.zeros((1, 3, *padded), np.float32)
        batch[0, ::-1, :height, :width] = pixels.transpose(2, 0, 1)  # it takes BGR
        outputs = self._network(batch)

        points, scores = [np.empty((0, 7, 2))], [np.empty(0)]
        # The network has four outputs for each stride. A cell's score is the geometric mean of the
        # first two, and its box and landmarks are given from the cell's corner, in strides.
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, landmarks = (output[0] for output in outputs[level::3])
            squared = (is_face * is_object).ravel()
            if len(chosen := np.flatnonzero(squared >= confidence**2)):
                cells = np.column_stack(np.divmod(chosen, padded[1] // stride)[::-1])
                centres, halves = boxes[chosen, :2], np.exp(boxes[chosen, 2:]) / 2
                offsets = np.hstack([centres - halves, centres + halves, landmarks[chosen]])
                points.append((cells[:, None] + offsets.reshape(-1, 7, 2)) * stride)
                scores.append(np.sqrt(squared[chosen]))
        return np.concatenate(points), np.concatenate(scores)
