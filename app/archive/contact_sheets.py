"""Draws a group's faces side by side, each with its row of groups.csv and its file's name."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from app.photos.fonts import legible
from app.terminal import printable
from model.arrays import Pixels

COLUMNS, FACES_PER_SHEET = 10, 100
MIN_COLUMNS = 3  # room for the title
THUMBNAIL_SIDE, GAP, LINE, TITLE_HEIGHT = 128, 8, 16, 40  # pixels
CELL_WIDTH, CELL_HEIGHT = THUMBNAIL_SIDE + GAP, THUMBNAIL_SIDE + 2 * LINE + GAP
TITLE_SIZE, CAPTION_SIZE = 20, 12
INK = (20, 20, 20)


class Tile(NamedTuple):
    thumbnail: bytes
    row: int
    """As a spreadsheet numbers it, the heading being row 1."""
    filename: str
    face: int


def contact_sheet(title: str, tiles: Sequence[Tile]) -> bytes:
    """Return a JPEG of up to FACES_PER_SHEET faces."""
    columns, rows = min(max(len(tiles), MIN_COLUMNS), COLUMNS), -(-len(tiles) // COLUMNS)
    size = TITLE_HEIGHT + rows * CELL_HEIGHT, GAP + columns * CELL_WIDTH, 3
    pixels = np.full(size, 255, np.uint8)
    _write(pixels, title, (GAP, TITLE_HEIGHT - 12), TITLE_SIZE, size[1] - 2 * GAP)
    for index, tile in enumerate(tiles):
        x, y = GAP + index % COLUMNS * CELL_WIDTH, TITLE_HEIGHT + index // COLUMNS * CELL_HEIGHT
        face = np.asarray(Image.open(io.BytesIO(tile.thumbnail)))
        pixels[y : y + face.shape[0], x : x + face.shape[1]] = face
        for line, text in enumerate((f"row {tile.row}, face {tile.face}", tile.filename), 1):
            baseline = x, y + THUMBNAIL_SIDE + line * LINE - 3
            _write(pixels, text, baseline, CAPTION_SIZE, THUMBNAIL_SIDE)
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", quality=88)
    return jpeg.getvalue()


def _write(pixels: Pixels, text: str, baseline: tuple[int, int], size: int, width: int) -> None:
    """Write a line. One that is too wide loses its start, since file names differ at the end."""
    text, font = legible(printable(text), warn=False)
    shown = text
    while cv2.getTextSize((0, 0), shown, (0, 0), font, size)[2] > width:
        text = text[1:]
        shown = f"…{text}"
    cv2.putText(pixels, shown, baseline, INK, font, size)
