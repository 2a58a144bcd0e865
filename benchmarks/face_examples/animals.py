"""Makes many animal faces out of a few photos, placed as a detector would align them.

The eyes and noses in `animal_heads.csv` are model-labelled, as shares of each picture's sides.
"""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.face_examples.camera import Random, clouds, framed
from model.arrays import Array

LABELS = Path(__file__).with_name("animal_heads.csv")
SIDE, MIDDLE = 128, 64
EYES_AND_NOSE = np.array([[50, 56], [78, 56], [MIDDLE, 79]], np.float32)
_ROWS, _COLUMNS = np.indices((SIDE, SIDE), np.float32)


def aligned_heads(pictures: Mapping[str, Array]) -> list[Array]:
    """The labelled heads in RGBA pictures, as grey and opacity, float32 (SIDE, SIDE, 2)."""
    heads = []
    for name, *shares in csv.reader(LABELS.read_text().splitlines()[1:]):
        if (picture := pictures.get(name)) is not None:
            points = np.array(shares, float).reshape(3, 2) * picture.shape[1::-1]
            matrix = cv2.getAffineTransform(points.astype(np.float32), 3 * EYES_AND_NOSE)
            layers = np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY), picture[..., 3]])
            large = cv2.warpAffine(layers, matrix, (3 * SIDE,) * 2).astype(np.float32)
            heads.append(cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    return heads


def animal_face(heads: Sequence[Array], random: Random) -> Array:
    """A head that may be crossed with another, given new features, and is bent out of shape."""
    face = _one_of(heads, random)
    if random.random() < 0.5:
        share = (0.5 + 0.5 * clouds(SIDE, 4, random)).clip(0, 1)
        face = share * face + (1 - share) * _one_of(heads, random)
    if random.random() < 0.6:
        face = _with_drawn_features(face, random)
    across, down = (each + 2.2 * clouds(SIDE, 5, random) for each in (_COLUMNS, _ROWS))
    down = 56 + (down - 56) * random.uniform(0.8, 1.35)  # a longer or a shorter muzzle
    face = cv2.remap(face, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    width = float(np.exp(random.uniform(np.log(54), np.log(135))))
    return framed(face, random.normal((MIDDLE, 65), 0.045 * width), width, random)


def _one_of(heads: Sequence[Array], random: Random) -> Array:
    head = heads[int(random.integers(len(heads)))][:, :: random.choice([-1, 1])]
    if random.random() < 0.5:  # one half and its mirror image look straight at the camera
        head = np.concatenate([head[:, :MIDDLE], head[:, MIDDLE - 1 :: -1]], axis=1)
    backdrop = random.uniform(20, 255) + random.uniform(0, 30) * clouds(SIDE, 9, random)
    return np.asarray((backdrop + (head[..., 0] - backdrop) * head[..., 1] / 255).clip(0, 255))


def _with_drawn_features(face: Array, random: Random) -> Array:
    """Add what a dog has and a person has not: round dark eyes, a black nose and a split lip."""
    dark, nose = np.zeros_like(face), int(random.integers(72, 83))
    eye, glint = int(random.integers(3, 6)), random.uniform(0, 1)
    for x, y in EYES_AND_NOSE[:2].astype(int).tolist():
        cv2.ellipse(dark, (x, y), (eye + int(random.integers(2)), eye), 0, 0, 360, (1,), -1)
        cv2.circle(dark, (x + 1, y - 1), 1, (glint,), -1)
    width, lip = int(random.integers(6, 12)), nose + int(random.integers(9, 15))
    cv2.ellipse(dark, (MIDDLE, nose), (width, width * 3 // 4), 0, 0, 360, (0.9,), -1)
    cv2.line(dark, (MIDDLE, nose), (MIDDLE, lip - 3), (0.6,))
    for side in (-1, 1):
        cv2.circle(dark, (MIDDLE + side * width // 2, nose + 1), 2, (1,), -1)
        cv2.ellipse(dark, (MIDDLE + side * width, lip - 4), (width, 4), 0, 0, 180, (0.7,), 2)
    if random.random() < 0.35:  # an open mouth, and a tongue
        cv2.ellipse(dark, (MIDDLE, lip), (width + 5, 12), 0, 0, 180, (0.85,), -1)
        cv2.ellipse(dark, (MIDDLE, lip + 10), (width - 1, 8), 0, 0, 360, (0.2,), -1)
    muzzle = np.exp(-(((_COLUMNS - MIDDLE) / 18) ** 4) - ((_ROWS - nose - 2) / 17) ** 4)
    fur = 1 + random.uniform(0, 0.1) * clouds(SIDE, 64, random)
    coat = (0.7 * face + random.uniform(10, 70) + random.uniform(-25, 60) * muzzle) * fur
    shade = cv2.GaussianBlur(dark, (0, 0), random.uniform(0.6, 1.6)) * random.uniform(0.7, 0.97)
    return np.asarray((coat * (1 - shade)).clip(0, 255), np.float32)
