"""Varies an aligned face: masked, in dark glasses, harshly lit, in profile, and in any framing."""

from functools import cache

import cv2
import numpy as np

from benchmarks.face_examples.camera import Random, clouds, framed
from model.arrays import Array
from model.imaging.alignment import CROP_SIDE, MARGIN, TEMPLATE

MIDDLE = CROP_SIDE // 2
HEAD_RADIUS = 46  # half a head's width, in a crop's pixels


def is_tight(grey: Array) -> bool:
    """Whether the photo was cropped to the face, so that much of the aligned crop is black."""
    return bool(np.mean(grey == 0) > 0.2)


def varied_face(grey: Array, random: Random) -> Array:
    """An example made from a grey crop, CROP_SIDE × CROP_SIDE."""
    face, centre = grey.astype(np.float32), np.array([MIDDLE, MIDDLE + 2.0])
    width = float(np.exp(random.uniform(np.log(68), np.log(165))))
    worn, scene = random.random(2)
    if is_tight(grey) and random.random() < 0.7:  # mostly keep the black out of the window
        across, down = np.flatnonzero(grey[MIDDLE]), np.flatnonzero(grey[:, MIDDLE])
        if len(across) and len(down):
            centre = np.array([across.mean(), down.mean()])
            width = max(min(np.ptp(across), np.ptp(down)) * random.uniform(0.75, 0.95), 60)
    if worn < 0.12:
        _put_mask_on(face, random)
    if 0.11 < worn < 0.2:
        _put_glasses_on(face, random)
    if 0.2 < worn < 0.25:
        corner = random.integers(10, 110, 2)
        far = corner + random.integers(20, 80, 2)
        cv2.rectangle(face, corner.tolist(), far.tolist(), (random.uniform(0, 255),), -1)
    if 0.25 < worn < 0.29:  # glare
        offsets = np.indices(face.shape) - random.normal(MIDDLE, 16, (2, 1, 1))
        glare = 255 * np.exp(-(offsets**2).sum(axis=0) / random.uniform(18, 36) ** 2)
        face = np.minimum(face + glare, 255, dtype=np.float32)
    if scene < 0.22:
        face, width = _harshly_lit(face, random), min(width, random.uniform(68, 130))
    elif scene < (0.28 if is_tight(grey) else 0.5):
        face = _in_profile(face, int(random.integers(8, 18)) * 5, random)
        centre[0] += random.uniform(0, 28)
        width = max(width, random.uniform(70, 150))
    elif scene > 0.92 and not is_tight(grey):
        head = cv2.ellipse(np.zeros_like(face), (MIDDLE, 72), (52, 70), 0, 0, 360, (1,), -1)
        face = np.where(head > 0, face, _backdrop(random))
    return framed(face, centre + random.normal(0, 0.045 * width, 2), width, random)


def _backdrop(random: Random) -> Array:
    pattern = clouds(CROP_SIDE, int(random.integers(2, 20)), random)
    return np.asarray(random.uniform(0, 255) + random.uniform(0, 7) ** 2 * pattern).clip(0, 255)


def _put_mask_on(face: Array, random: Random) -> None:
    outline = np.array([[14, 68], [56, 60], [98, 68], [90, 104], [56, 122], [22, 104]]) + MARGIN
    outline += random.integers(-6, 7, outline.shape)
    covered = cv2.fillPoly(np.zeros_like(face), [outline.astype(np.int32)], (1,)) > 0
    cloth = random.uniform(10, 245) * (1 + random.uniform(0, 0.12) * clouds(CROP_SIDE, 16, random))
    face[covered] = cloth[covered]


def _put_glasses_on(face: Array, random: Random) -> None:
    axes, shade = random.integers((13, 9), (20, 16)).tolist(), (random.uniform(0, 50),)
    eyes = (TEMPLATE[:2] + MARGIN).astype(int).tolist()
    cv2.line(face, (eyes[0][0] - 24, eyes[0][1] - 4), (eyes[1][0] + 24, eyes[1][1] - 4), shade, 2)
    for eye in eyes:
        cv2.ellipse(face, eye, axes, 0, 0, 360, shade, -1)


@cache
def _depth() -> Array:
    """How far a typical head stands out towards the camera, at each pixel of a crop."""
    y, x = np.mgrid[:CROP_SIDE, :CROP_SIDE].astype(np.float32)
    x -= MIDDLE

    def bump(across: float, down: float, width: float, height: float) -> Array:
        return np.asarray(np.exp(-(((abs(x) - across) / width) ** 2) - ((y - down) / height) ** 2))

    head = 56 * np.sqrt((1 - (x / HEAD_RADIUS) ** 2 - ((y - 78) / 66) ** 4).clip(0))
    nose = 12 * bump(0, 97, 8, 7) + 7 * bump(0, 86, 6, 10)
    lips_and_chin = 5 * bump(0, 115, 14, 6) + 7 * bump(0, 135, 14, 7)
    return np.asarray(head + nose + lips_and_chin - 7 * bump(17, 76, 13, 8), np.float32)


@cache
def _lamp(azimuth: int, elevation: int) -> Array:
    """The light that a lamp in that direction throws on the typical head, with its shadows."""
    depth, (turn, rise) = _depth(), np.radians([azimuth, elevation]).tolist()
    x, y, z = np.sin(turn) * np.cos(rise), -np.sin(rise), np.cos(turn) * np.cos(rise)
    down, across = np.gradient(cv2.GaussianBlur(depth, (0, 0), 1.5))
    light = ((z - x * across - y * down) / np.sqrt(1 + across**2 + down**2)).clip(0)
    for distance in range(4, 60, 4):
        shift = np.array([[1, 0, -x * distance], [0, 1, -y * distance]])
        light[cv2.warpAffine(depth, shift, depth.shape[::-1]) > depth + z * distance + 2] = 0
    return np.asarray(cv2.GaussianBlur((light * (depth > 0)).astype(np.float32), (0, 0), 2))


def _harshly_lit(face: Array, random: Random) -> Array:
    lamp = _lamp(int(random.integers(-13, 14)) * 10, int(random.integers(-2, 6)) * 20)
    lamp = lamp * (1 + 0.2 * clouds(CROP_SIDE, 12, random)).clip(0)
    ambient = float(np.exp(random.uniform(np.log(0.006), np.log(0.25))))
    return np.asarray(face * (random.uniform(0.4, 2) * lamp + ambient) + random.uniform(0, 6))


@cache
def _turned_columns(degrees: int) -> Array:
    """The column that each pixel shows once the typical head is turned, or -1 beside the head."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    columns = np.full((CROP_SIDE, CROP_SIDE), -1, np.float32)
    offsets = np.arange(CROP_SIDE) - MIDDLE
    for row, depth in zip(columns, _depth(), strict=True):
        # What lies behind the ears is not in the photo, so the side of the head stands in for it.
        seen = np.maximum.accumulate(offsets * cos + depth * sin)
        front = int(np.argmax(np.where(depth > 0, offsets * cos + depth * sin, -np.inf)))
        if depth.any():
            row[:] = np.interp(offsets, seen[: front + 1], np.arange(front + 1), left=-1, right=-1)
            back = int(np.argmax(depth > 0))
            behind = offsets < seen[back]
            row[behind] = (back + (offsets[behind] - seen[back]) / 2).clip(0)
    return columns


def _in_profile(face: Array, degrees: int, random: Random) -> Array:
    columns = _turned_columns(degrees)
    rows = np.indices(columns.shape, np.float32)[0]
    face = np.ascontiguousarray(face[:, ::-1]) if random.random() < 0.5 else face
    return np.where(columns < 0, _backdrop(random), cv2.remap(face, columns, rows, 1))
