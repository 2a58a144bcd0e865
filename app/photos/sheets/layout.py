"""Finds a sheet's heading row, and the columns that hold the photos and the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from app.photos.sheets import headings
from app.photos.sheets.rows import MAX_TITLE_ROWS, SheetRow, UnclearSheet, names_a_photo

LABEL_HEADINGS = "label", headings.PLAIN_NAME, headings.NAME, headings.ROLE, headings.PERSON_ID


@dataclass(frozen=True)
class SheetOptions:
    """What the user has said about a sheet. A column goes by its heading."""

    label_column: str | None = None
    photo_column: str | None = None
    ignored_columns: Sequence[str] = ()
    worksheet: str | None = None


class SheetLayout(NamedTuple):
    photo: int
    label: list[int]
    """One column, or those of the first and the last name."""
    width: int
    heading: SheetRow | None


def find_layout(
    readings: Mapping[str, list[SheetRow]], options: SheetOptions
) -> tuple[str, SheetLayout]:
    """Return a sheet's delimiter and layout. `readings` has its first rows for each delimiter.

    Plain headings such as `path,label` win. Next comes a sheet of just photos and labels with no
    heading, and last the row that looks most like a heading.
    """
    candidates = [(key, row) for key, rows in readings.items() for row in _possible_headings(rows)]
    if candidates:
        key, heading = max(candidates, key=lambda each: _heading_rank(each[1], options))
        if _has_plain_headings(heading):
            return key, _layout(heading, readings[key], options)
    if not options.label_column and not options.photo_column:
        for bare_key, rows in readings.items():
            cells = rows[0].cells if rows else []
            if len(cells) >= 2 and not any(cells[2:]):
                first, second = map(names_a_photo, cells[:2])
                if first != second:
                    return bare_key, SheetLayout(int(second), [int(first)], 2, None)
    if not candidates:
        raise UnclearSheet("No row names the columns. Add a heading row, such as `Name,Photo`.")
    return key, _layout(heading, readings[key], options)


def column_named(heading: SheetRow, name: str, option: str) -> int:
    found = [column for column, cell in enumerate(heading.cells) if cell == name.strip()] or [
        column
        for column, cell in enumerate(heading.cells)
        if cell and headings.folded(cell) == headings.folded(name)
    ]
    if len(found) != 1:
        raise _unclear(heading, f"has {'several columns' if found else 'no column'} {name}", option)
    return found[0]


def _possible_headings(rows: list[SheetRow]) -> list[SheetRow]:
    """Return the rows that have several cells and stand above the first photo."""
    wide = (row for row in rows[:MAX_TITLE_ROWS] if sum(map(bool, row.cells)) > 1)
    return list(takewhile(lambda row: not any(map(names_a_photo, row.cells)), wide))


def _heading_rank(row: SheetRow, options: SheetOptions) -> tuple[int, ...]:
    """Return a key that is higher the more the row looks like the heading.

    The columns that the user named count first. Then plain headings beat a known heading for both
    the label and the photo, which beats one for either. Last, more filled cells win.
    """
    named = {headings.folded(name) for name in (options.label_column, options.photo_column) if name}
    given = len(named.intersection(map(headings.folded, row.cells)))
    if _has_plain_headings(row):
        return given, 3
    known = bool(_columns(row, *LABEL_HEADINGS, headings.LAST_NAME))
    return given, known + bool(_columns(row, headings.PHOTO)), sum(map(bool, row.cells))


def _has_plain_headings(row: SheetRow) -> bool:
    photos = _columns(row, "path", headings.PLAIN_PHOTO)
    return bool(photos and _columns(row, "label", headings.PLAIN_NAME))


def _layout(heading: SheetRow, rows: list[SheetRow], options: SheetOptions) -> SheetLayout:
    width = max(column + 1 for column, cell in enumerate(heading.cells) if cell)
    if options.photo_column:
        photo = column_named(heading, options.photo_column, "--photo-column")
    else:
        photo = _photo_column(heading, [row for row in rows if row.line > heading.line])
    if options.label_column:
        label = [column_named(heading, options.label_column, "--label-column")]
    else:
        label = _label_columns(heading, photo)
    if photo in label:
        raise _unclear(heading, "needs a label column besides the photos", "--label-column")
    return SheetLayout(photo, label, width, heading)


def _photo_column(heading: SheetRow, rows: list[SheetRow]) -> int:
    """Find the photos' column by a plain heading, by its file names, or by a looser heading."""
    filled = [
        column
        for column, cell in enumerate(heading.cells)
        if cell and any(names_a_photo(row.cell(column)) for row in rows)
    ]
    plain = _columns(heading, "path") or _columns(heading, headings.PLAIN_PHOTO)
    likely = [column for column in plain if column in filled] or filled
    if len(plain) == 1 and (_has_plain_headings(heading) or not filled):
        likely = plain
    likely = likely or _columns(heading, headings.PHOTO)
    if len(likely) != 1:
        raise _unclear(heading, "does not show which column has the photos", "--photo-column")
    return likely[0]


def _label_columns(heading: SheetRow, photo: int) -> list[int]:
    """Take the first of LABEL_HEADINGS that the sheet has, or else its only other column."""
    first, last = _columns(heading, headings.FIRST_NAME), _columns(heading, headings.LAST_NAME)
    for pattern in LABEL_HEADINGS:
        # A first and a last name come before NAME, which also matches `Nom` beside `Prénom`.
        if pattern == headings.NAME and len(first) == len(last) == 1:
            return first + last
        if found := [column for column in _columns(heading, pattern) if column != photo]:
            break
    else:
        found = [column for column, cell in enumerate(heading.cells) if cell and column != photo]
        if _columns(heading, headings.PERSONAL, headings.NEVER_A_LABEL):
            found = []
    if len(found) != 1:
        raise _unclear(heading, "does not show which column has the labels", "--label-column")
    return found


def _columns(row: SheetRow, *patterns: str) -> list[int]:
    return [column for column, cell in enumerate(row.cells) if headings.means(cell, *patterns)]


def _unclear(heading: SheetRow, problem: str, option: str) -> UnclearSheet:
    columns = ", ".join(filter(None, heading.cells))
    return UnclearSheet(
        f"Line {heading.line} {problem}. Its columns are: {columns}. Name one with {option}."
    )
