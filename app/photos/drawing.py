"""A copy of a photo with its faces boxed and named."""

import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from app.cli.terminal import printable
from app.photos.fonts import legible
from model.arrays import Pixels
from model.imaging.picture import Picture

SHORTEST, LONGEST = 480, 2048  # the copy's longer side: room for a name, and quick to make
NAMED, NAMELESS, WHITE = (0, 122, 77), (176, 80, 0), (255, 255, 255)
WEIGHT = 500

_lettering = threading.Lock()  # OpenCV's fonts cannot be shared between threads


def draw_faces(image: bytes, faces: list[dict[str, Any]], copy: Path) -> None:
    """`faces` are those of an answer to /identify. The copy is upright and has no metadata."""
    picture = Picture(image)
    side = min(max(*picture.size, SHORTEST), LONGEST)
    scale = side / max(picture.size)
    pixels = np.array(picture.resized(scale))
    for face in reversed(faces):  # so that the largest face's name lies on top
        edges = (face["box"][edge] for edge in ("x_min", "y_min", "x_max", "y_max"))
        left, top, right, bottom = (round(edge * scale) for edge in edges)
        colour = NAMED if face["label"] else NAMELESS
        cv2.rectangle(pixels, (left, top), (right, bottom), colour, max(2, side // 400))
        name = face["label"] or face["reason"].replace("_", " ") + "?"
        with _lettering:
            _caption(pixels, printable(name), (left, bottom), right - left, colour)
    copy.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(copy, "JPEG", quality=90)


def _caption(
    pixels: Pixels, name: str, corner: tuple[int, int], span: int, colour: tuple[int, int, int]
) -> None:
    """A plate that hangs from the corner: about `span` wide at most, if it stays readable."""
    text, font = legible(name)
    height, width = pixels.shape[:2]
    ems = cv2.getTextSize((0, 0), text, (0, 0), font, 100, WEIGHT)[2] / 100 + 0.7
    side = max(height, width)
    size = np.clip(span / max(ems, 7), max(12, side / 100), side / 24)
    size = max(6, int(min(size, width / ems)))
    plate = round(ems * size), size * 8 // 5
    x, y = max(0, min(corner[0], width - plate[0])), max(0, min(corner[1], height - plate[1]))
    cv2.rectangle(pixels, (x, y), (x + plate[0], y + plate[1]), colour, cv2.FILLED)
    cv2.putText(pixels, text, (x + size // 3, y + size * 8 // 7), WHITE, font, size, WEIGHT)
