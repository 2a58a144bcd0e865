"""Makes examples of what is no face: noise, patterns, text, drawn faces and parts of photos."""

import string
from collections.abc import Callable, Sequence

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
    grey = cv2.cvtColor(smiley_or_pumpkin(random), cv2.COLOR_RGB2GRAY)
    return framed(grey, CENTRE + random.normal(0, 4, 2), random.uniform(65, 200), random)


def smiley_or_pumpkin(random: Random) -> Array:
    """A smiley, or a ribbed pumpkin whose carved face is dark or lit from within, in RGB."""
    carved, light = random.random() < 0.55, random.uniform(0.45, 1)
    lit = carved and random.random() < 0.4
    green = random.uniform(100, 170) if carved else random.uniform(180, 240)
    skin = np.array([255, green, random.uniform(0, 70 if carved else 170)]) * light
    ink = (255, random.uniform(190, 255), 90) if lit else (random.uniform(0, 50),) * 3
    y, x = (np.indices((CANVAS, CANVAS), np.float32) - SIDE) / random.uniform(44, 60)
    x *= random.uniform(0.85, 1.1)
    shading = 1 - random.uniform(-0.2, 0.5) * ((x - random.normal(0, 0.3)) ** 2 + y**2)
    if carved:
        ribs = np.abs(np.sin(random.uniform(3, 11) * x / np.sqrt((1.2 - y**2).clip(0.1))))
        shading *= 1 - random.uniform(0, 0.35) * ribs ** random.choice([1, 4, 30]).item()
        shading *= 1 + random.uniform(0, 0.04) * clouds(CANVAS, 20, random)
    if random.random() < 0.35:
        shading[x**2 + y**2 > random.uniform(0.85, 0.97)] = 0.1
    backdrop, inside = _background(random), x**2 + y**2 < 1
    planes = [np.where(inside, float(each) * shading, backdrop) for each in skin]
    canvas = np.dstack(planes).clip(0, 255).astype(np.uint8)

    def fill(points: Array, colour: Sequence[float] = ink) -> None:
        for side in (-1, 1):
            corners = (points * (side, 1) + SIDE).astype(np.int32)
            cv2.fillPoly(canvas, [corners], colour, cv2.LINE_AA)

    eye, axes = random.integers((13, -22), (26, -6)), random.integers(3, 12, 2)
    triangle = np.array([[-1, 0.7], [1, 0.7], [0, -1]])
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 20)).view(float).reshape(-1, 2)
    if carved and random.random() < 0.85:
        fill(eye + (triangle + random.normal(0, 0.4, (3, 2))) * random.uniform(6, 14))
    else:
        if random.random() < 0.3:
            fill(eye + (axes + 3) * circle, (255, 255, 255))
        fill(eye + axes * circle)
        if random.random() < 0.25:  # eyebrows
            fill(eye + (0, -axes[1] - 7) + circle @ [[9, random.normal(0, 3)], [0, 1.5]])
    if random.random() < (0.7 if carved else 0.25):
        fill((triangle if carved else circle) * random.uniform(3, 8) + (0, 4))
    along = np.linspace(0, 1, random.integers(3, 9) if carved else 12)
    low, bend = random.uniform(20, 34), random.uniform(-8, 22)
    lip = np.c_[along * random.uniform(16, 38), low - bend * along**2]
    teeth = np.outer(np.arange(len(along)) % 2, (0, random.uniform(0, 7) * carved))
    opening = random.uniform(0, 16) if carved or random.random() < 0.5 else 0
    gap = np.outer(1 - along**2, (0, opening)) + np.array([0, random.uniform(1, 4)])
    fill(np.concatenate([lip - teeth, (lip + gap - teeth * random.integers(-1, 2))[::-1]]))
    return np.asarray(canvas)


DRAWN: tuple[Callable[[Random], Array], ...] = (
    *(noise, noise, noise, pattern, text, shapes),
    *(drawn_face, drawn_face),
)


def on_background(picture: Array, random: Random) -> Array:
    """An RGBA picture as a small RGB one, on a square background if any of it is transparent."""
    scale = min(1, 256 / max(picture.shape))
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = picture.shape[:2]
    if picture[..., 3].min() == 255:
        return np.ascontiguousarray(picture[..., :3])
    side = max(height, width)
    canvas: Array = np.dstack([cv2.resize(_background(random), (side, side))] * 3)
    part = canvas[(side - height) // 2 :, (side - width) // 2 :][:height, :width]
    part += (picture[..., :3] - part) * (picture[..., 3:] / np.float32(255))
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
