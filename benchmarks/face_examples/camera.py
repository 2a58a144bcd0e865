"""Frames and spoils faces and other things alike, so that damage is no sign of either."""

import cv2
import numpy as np

from model.arrays import Array

Random = np.random.Generator
SIDE = 64
"""An example is grey, float32, SIDE × SIDE, and 0–255."""


def framed(grey: Array, centre: Array, width: float, random: Random) -> Array:
    """Cut a window out, a little tilted and stretched, and perhaps mirrored."""
    tilt = random.normal(0, 0.08 if random.random() < 0.8 else 0.25)
    axes = np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
    axes *= (
        np.array([random.choice([-1, 1]), random.triangular(0.85, 1, 1.45)]) * width / (2 * SIDE)
    )
    matrix = np.c_[axes, centre - axes @ [SIDE, SIDE]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = cv2.BORDER_REPLICATE if random.random() < 0.5 else cv2.BORDER_CONSTANT
    window = cv2.warpAffine(grey, matrix, (2 * SIDE, 2 * SIDE), flags=flags, borderMode=border)
    return cv2.resize(window, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


def spoilt(example: Array, random: Random) -> Array:
    """Perhaps cut the edges off, blur, shrink, darken, overexpose, add grain or compress."""
    chances = random.random(6) if random.random() < 0.8 else np.ones(6)
    if chances[0] < 0.12:
        top, bottom, left, right = random.integers(0, SIDE // 5, 4).tolist()
        inner = example[top : SIDE - bottom, left : SIDE - right]
        example = cv2.copyMakeBorder(inner, top, bottom, left, right, cv2.BORDER_CONSTANT)
    if chances[1] < 0.1:
        example = cv2.GaussianBlur(example, (0, 0), random.uniform(0.5, 2.5), None, 1.5)
    example = 255 * (example.clip(0) / 255) ** float(np.exp(random.normal(0, 0.3)))
    if chances[2] < 0.2:
        example = example * random.uniform(0.04, 0.4) + random.uniform(0, 6)
    elif chances[2] < 0.25:
        example = example * random.uniform(1.3, 2.5)
    if chances[3] < 0.12:
        side = int(random.integers(12, 40))
        example = cv2.resize(example, (side, side), interpolation=cv2.INTER_AREA)
    if chances[4] < 0.35:
        grain = random.uniform(0, 0.25) * float(example.std()) + random.uniform(0, 0.6)
        example = example + grain * random.standard_normal(example.shape, np.float32)
    pixels = np.rint(example).clip(0, 255).astype(np.uint8)
    if chances[5] < 0.15:
        quality = int(random.integers(30, 95))
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return np.asarray(pixels)


def clouds(side: int, cells: int, random: Random) -> Array:
    """Smooth noise of about unit strength, float32 side × side."""
    coarse = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
