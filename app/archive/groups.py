"""Turns the cached faces into the rows of groups.csv and their contact sheets."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from app.archive.contact_sheets import FACES_PER_SHEET, Tile, contact_sheet
from app.archive.face_cache import FaceCache, StoredFace
from app.photos.csv_cells import as_text
from app.photos.folders import DRAWN_SUFFIX
from app.terminal import counted, progress
from model.calibration.view import View
from model.recognition.grouping import group_faces

UNGROUPED = "ungrouped"
CONTACT_SHEET_NAME = re.compile(rf"(group-\d+|{UNGROUPED})(\.\d+)?{re.escape(DRAWN_SUFFIX)}")
FIRST_ROW = 2  # below the heading


class Row(NamedTuple):
    file: Path
    label: str
    """Empty for a face that is in no group."""
    face: StoredFace


class Grouping(NamedTuple):
    rows: list[Row]
    too_poor: int
    """The faces that have no row, since they are in no group and could not be enrolled."""


def sort_into_groups(cache: FaceCache, view: View) -> Grouping:
    """Group the faces. Copies of a photo are compared once, and then each gets its rows."""
    files = defaultdict(list)
    for file, (_, digest) in sorted(cache.files().items()):
        files[digest].append(file)
    faces = cache.faces()
    with progress("Grouping", len(faces)) as bar:
        indices = group_faces(view, cache.load_for_grouping(faces), bar.advance)

    def rows_of(group: list[StoredFace], label: str = "") -> list[Row]:
        return [Row(file, label, face) for face in group for file in files[face.digest]]

    groups = [[faces[index] for index in each] for each in indices if len(each) > 1]
    groups.sort(key=lambda group: -len(rows_of(group)))
    rows = [row for n, group in enumerate(groups, 1) for row in rows_of(group, f"group-{n:04}")]
    alone = sorted(rows_of([faces[each[0]] for each in indices if len(each) == 1]))
    usable = [row for row in alone if not row.face.damaged]
    return Grouping(rows + usable, len(alone) - len(usable))


def as_csv(rows: list[Row], folder: Path) -> bytes:
    """Return groups.csv for this folder, with the byte order mark by which Excel knows UTF-8."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["path", "label", "face"])
    for file, label, face in rows:
        # No relative path leads from one Windows drive to another.
        path = Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file
        writer.writerow([as_text(path.as_posix()), label, face.position])
    return text.getvalue().encode("utf-8-sig")


def contact_sheets(rows: list[Row], cache: FaceCache) -> Iterator[tuple[str, bytes]]:
    """Yield the file name and the JPEG of each page of each group."""
    with progress("Drawing contact sheets", len(rows)) as bar:
        for label, members in groupby(enumerate(rows, FIRST_ROW), lambda each: each[1].label):
            name, numbered = label or UNGROUPED, list(members)
            starts = range(0, len(numbered), FACES_PER_SHEET)
            for page, start in enumerate(starts, 1):
                tiles = [
                    Tile(cache.thumbnail(row.face), number, row.file.name, row.face.position)
                    for number, row in numbered[start : start + FACES_PER_SHEET]
                ]
                title, stem = f"{name}: {counted(len(numbered), 'face')}", name
                if len(starts) > 1:
                    title, stem = f"{title}, page {page} of {len(starts)}", f"{name}.{page:03}"
                yield stem + DRAWN_SUFFIX, contact_sheet(title, tiles)
                bar.advance(len(tiles))
