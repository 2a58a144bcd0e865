"""Draws boxes and names on a copy of a photo."""

import io
import threading
from typing import Any

import cv2
import numpy as np
from PIL import Image

from app.photos.fonts import legible
from app.terminal import printable
from model.arrays import Pixels
from model.imaging.picture import Picture

MIN_SIDE, MAX_SIDE = 480, 2048  # pixels on the longer side: room for a name, yet quick
NAMED, NAMELESS, WHITE = (0, 122, 77), (176, 80, 0), (255, 255, 255)
FONT_WEIGHT = 500

_font_lock = threading.Lock()  # OpenCV's fonts cannot be shared between threads


def draw_faces(image: bytes, faces: list[dict[str, Any]]) -> bytes:
    """Return an upright JPEG, with no metadata, that shows the faces which /identify gave."""
    picture = Picture(image)
    side = min(max(*picture.size, MIN_SIDE), MAX_SIDE)
    scale = side / max(picture.size)
    pixels = np.array(picture.resized(scale))
    for face in reversed(faces):  # so that the largest face's name lies on top
        edges = (face["box"][edge] for edge in ("x_min", "y_min", "x_max", "y_max"))
        left, top, right, bottom = (round(edge * scale) for edge in edges)
        colour = NAMED if face["label"] else NAMELESS
        cv2.rectangle(pixels, (left, top), (right, bottom), colour, max(2, side // 400))
        name = face["label"] or face["reason"].replace("_", " ") + "?"
        with _font_lock:
            _caption(pixels, printable(name), (left, bottom), right - left, colour)
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return jpeg.getvalue()


def _caption(
    pixels: Pixels, name: str, corner: tuple[int, int], span: int, colour: tuple[int, int, int]
) -> None:
    """Write the name on a plate below the corner, about `span` wide if it stays readable."""
    text, font = legible(name)
    height, width = pixels.shape[:2]
    # The plate's width in multiples of the font's size, with its padding.
    ems = cv2.getTextSize((0, 0), text, (0, 0), font, 100, FONT_WEIGHT)[2] / 100 + 0.7
    side = max(height, width)
    # Match the face's width if the text stays readable, and never exceed the picture's.
    size = np.clip(span / max(ems, 7), max(12, side / 100), side / 24)
    size = max(6, int(min(size, width / ems)))
    plate = round(ems * size), size * 8 // 5
    x, y = max(0, min(corner[0], width - plate[0])), max(0, min(corner[1], height - plate[1]))
    cv2.rectangle(pixels, (x, y), (x + plate[0], y + plate[1]), colour, cv2.FILLED)
    cv2.putText(pixels, text, (x + size // 3, y + size * 8 // 7), WHITE, font, size, FONT_WEIGHT)
