"""Makes examples of what is no face: noise, patterns, text, drawn faces and parts of photos."""

import string
from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.face_examples.camera import SIDE, Random, clouds, framed
from model.arrays import Array

CANVAS = 2 * SIDE
CENTRE = np.array([SIDE, SIDE], float)


def noise(random: Random) -> Array:
    """Noise of any grain, from white to cloudy, perhaps streaked or cut to two levels."""
    kind = random.random()
    if kind < 0.35:
        grains = random.standard_normal(random.integers(2, SIDE + 1, 2).tolist(), np.float32)
        field = cv2.resize(grains, (SIDE, SIDE), interpolation=int(random.integers(3)))
    elif kind < 0.5:
        field = random.standard_normal((SIDE, SIDE), np.float32)
    else:
        slope = random.uniform(0, 2)
        field = np.sum([clouds(SIDE, n, random) / n**slope for n in (3, 6, 12, 24, 64)], axis=0)
    field = field / field.std()
    if random.random() < 0.15:
        field = np.sign(field - random.normal())
    return np.asarray(random.uniform(10, 220) + random.uniform(1, 9) ** 2 * field, np.float32)


def pattern(random: Random) -> Array:
    """A gradient, stripes, checks or rings."""
    y, x = np.indices((SIDE, SIDE)) - random.uniform(0, SIDE, (2, 1, 1))
    a, b = random.normal(0, np.exp(random.uniform(-4.5, -0.3)), 2)
    waves = np.sin(a * x + b * y), np.sin(a * x) * np.sin(a * y), np.cos(a * np.hypot(x, y))
    wave = waves[random.integers(len(waves))]
    wave = np.sign(wave) if random.random() < 0.3 else wave
    return np.asarray(random.uniform(60, 200) + random.uniform(-100, 100) * wave, np.float32)


def text(random: Random) -> Array:
    paper, size = random.uniform(0, 255), float(np.exp(random.uniform(-1.4, 0.9)))
    page, ink = np.full((CANVAS, CANVAS), paper, np.uint8), (paper + random.uniform(70, 185)) % 255
    for top in range(int(random.integers(5, 70)), CANVAS, int(size * random.uniform(28, 70))):
        words = "".join(random.choice(list(string.ascii_letters + "0123456789        "), 30))
        cv2.putText(page, words, (int(random.integers(-9, 30)), top), 0, size, (ink,), 1)
    return framed(page, CENTRE, random.uniform(80, CANVAS), random)


def shapes(random: Random) -> Array:
    canvas = _background(random)
    for _ in range(random.integers(1, 14)):
        first, second = random.integers(0, CANVAS, (2, 2)).tolist()
        shade, thickness = (random.uniform(0, 255),), int(random.choice([-1, -1, 1, 3]))
        if random.random() < 0.5:
            cv2.rectangle(canvas, first, second, shade, thickness)
        else:
            cv2.circle(canvas, first, int(random.integers(4, 50)), shade, thickness)
    return framed(canvas, CENTRE, CANVAS, random)


def drawn_face(random: Random) -> Array:
    """A smiley, or a ribbed pumpkin with a carved face that is dark or lit from within."""
    canvas, carved = _background(random), random.random() < 0.55
    skin = random.uniform(70, 255)
    ink = (255.0 if carved and skin < 170 and random.random() < 0.6 else random.uniform(0, 50),)
    y, x = (np.indices(canvas.shape, np.float32) - SIDE) / random.uniform(44, 60)
    x *= random.uniform(0.85, 1.1)
    shading = 1 - random.uniform(0, 0.5) * ((x - random.normal(0, 0.3)) ** 2 + y**2)
    if carved:
        ribs = np.abs(np.sin(random.uniform(4, 11) * x / np.sqrt((1.2 - y**2).clip(0.1))))
        shading *= 1 - random.uniform(0, 0.3) * ribs + 0.03 * clouds(CANVAS, 20, random)
    canvas = np.where(x**2 + y**2 < 1, skin * shading, canvas).astype(np.float32)
    if not carved and random.random() < 0.5:
        canvas[np.abs(x**2 + y**2 - 1) < random.uniform(0.03, 0.1)] = ink[0]

    def fill(points: Array) -> None:
        for side in (-1, 1):
            cv2.fillPoly(canvas, [(points * (side, 1) + SIDE).astype(np.int32)], ink)

    eye, axes = random.integers((14, -22), (26, -8)), random.integers(3, 12, 2)
    triangle = np.array([[-1, 0.7], [1, 0.7], [0, -1]])
    if carved:
        fill(eye + (triangle + random.normal(0, 0.4, (3, 2))) * random.uniform(7, 14))
    else:
        angles = np.linspace(0, 2 * np.pi, 20)
        fill(eye + axes * np.c_[np.cos(angles), np.sin(angles)])
    if random.random() < (0.7 if carved else 0.2):
        fill(triangle * random.uniform(3, 8) + (0, 4))
    along = np.linspace(0, 1, random.integers(4, 9) if carved else 12)
    lip = np.c_[along * random.uniform(16, 38), 26 - random.uniform(-8, 20) * along**2]
    teeth = np.outer(np.arange(len(along)) % 2, (0, random.uniform(2, 7) * carved))
    gap = np.outer(1 - along**2, (0, random.uniform(0, 16))) + np.array([0, 2])
    fill(np.concatenate([lip - teeth, (lip + gap - teeth)[::-1]]))
    return framed(canvas, CENTRE + random.normal(0, 4, 2), random.uniform(65, 150), random)


DRAWN: tuple[Callable[[Random], Array], ...] = (
    *(noise, noise, noise, pattern, text, shapes),
    *(drawn_face, drawn_face, drawn_face),
)


def on_background(picture: Array, random: Random) -> Array:
    """Lay a grey picture with opacity, (height, width, 2), on a square background."""
    height, width = picture.shape[:2]
    if picture[..., 1].min() == 255:
        return np.ascontiguousarray(picture[..., 0])
    side = max(height, width)
    canvas: Array = cv2.resize(_background(random), (side, side))
    part = canvas[(side - height) // 2 :, (side - width) // 2 :][:height, :width]
    part += (picture[..., 0] - part) * (picture[..., 1] / np.float32(255))
    return np.asarray(canvas.clip(0, 255), np.uint8)


def part_of(grey: Array, random: Random) -> Array:
    """A window of a photo, which is often nearly all of it."""
    size = np.array(grey.shape[::-1])
    width = size.min() * (random.uniform(0.2, 0.7) if random.random() < 0.6 else 1)
    width *= random.uniform(0.7, 1.15)
    centre = size / 2 + random.uniform(-0.45, 0.45, 2) * (size - width).clip(0.1 * width)
    return framed(grey, centre, width, random)


def _background(random: Random) -> Array:
    if random.random() < 0.5:
        return np.full((CANVAS, CANVAS), random.choice([0, 255, random.uniform(0, 255)]), "f4")
    return np.asarray(cv2.resize(noise(random), (CANVAS, CANVAS)).clip(0, 255))
