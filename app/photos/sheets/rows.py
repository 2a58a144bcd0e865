"""Defines what every format of sheet is read into."""

from pathlib import PurePosixPath
from typing import NamedTuple

from app.photos.folders import PHOTO_SUFFIXES

MAX_TITLE_ROWS = 20
SAMPLE_ROWS = 500  # how far down to look for what a column holds


class SheetRow(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class UnclearSheet(Exception):
    """The file cannot be read without guessing. The message says where and why."""


def names_a_photo(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in PHOTO_SUFFIXES
