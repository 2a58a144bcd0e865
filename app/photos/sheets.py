"""Reads a CSV file of photos and their labels, as people save it from a spreadsheet."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from app.photos.folders import PHOTO_SUFFIXES

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
MAX_SHEET_BYTES = 128 << 20
RESAVE_ADVICE = 'In a spreadsheet, save it as "CSV UTF-8".'
# A column's usual heading, then those that count when no column has it.
HEADINGS = {
    "path": {"file", "filename", "filepath", "image", "imagepath", "photo", "photopath", "picture"},
    "label": {"name", "fullname", "person", "subject"},
}
# What a spreadsheet makes of a long number or a failed formula. It would join different people.
MANGLED = re.compile(r"\d[.,]\d+E\+\d\d|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)|#{3,}")


class SheetRow(NamedTuple):
    line: int
    cells: list[str]


class SheetLayout(NamedTuple):
    path: int
    label: int
    width: int
    heading: SheetRow | None


class UnclearSheet(Exception):
    """The file cannot be read without guessing. The message says where and why."""


def read_photo_list(file: Path) -> list[tuple[Path, str]]:
    """Return each row's photo and label. A relative path starts from the file's own folder."""
    if file.stat().st_size > MAX_SHEET_BYTES:
        raise UnclearSheet(f"A list of photos may take {MAX_SHEET_BYTES >> 20} MB at most.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UnclearSheet(f"It is not text in UTF-8. {RESAVE_ADVICE}") from None
    if "\0" in text:
        raise UnclearSheet(f"It holds NUL characters, as UTF-16 does. {RESAVE_ADVICE}")
    text = re.sub(r"\Asep=.$", "", text, flags=re.MULTILINE)  # a hint for Excel
    delimiter, layout = _layout(text)
    start = layout.heading.line if layout.heading else 0
    return [
        _entry(row, layout, file.parent)
        for row in _rows(text, delimiter)
        if row.line > start and not (layout.heading and row.cells == layout.heading.cells)
    ]


def _rows(text: str, delimiter: str, first: int | None = None) -> list[SheetRow]:
    """Return the rows that are not empty, trimmed. Reading the `first` few allows bad quotes."""
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=first is None
    )
    rows, line = [], 1
    try:
        for cells in islice(reader, first):
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(SheetRow(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if first is None:
            raise UnclearSheet(f"Line {line} has a quote out of place ({error}).") from None
    return rows


def _layout(text: str) -> tuple[str, SheetLayout]:
    """Find the delimiter and the columns, from a heading or else from which one names photos."""
    tops = {delimiter: _rows(text, delimiter, MAX_TITLE_ROWS) for delimiter in DELIMITERS}
    for delimiter, rows in tops.items():
        for row in rows:
            if any(map(_names_a_photo, row.cells)) and len(row.cells) > 1:
                break  # a heading stands above the photos
            paths, labels = _columns(row, "path"), _columns(row, "label")
            if paths and labels and len(paths + labels) > 2:
                rivals = ", ".join(row.cells[column] for column in paths + labels)
                raise UnclearSheet(
                    f"Line {row.line} has too many likely columns ({rivals}). "
                    "Call one `path` and one `label`."
                )
            if paths and labels:
                width = max(column + 1 for column, cell in enumerate(row.cells) if cell)
                return delimiter, SheetLayout(paths[0], labels[0], width, row)

    for delimiter, rows in tops.items():
        cells = rows[0].cells if rows else []
        if len(cells) >= 2 and not any(cells[2:]):
            first, second = map(_names_a_photo, cells[:2])
            if first != second:
                return delimiter, SheetLayout(int(second), int(first), 2, None)
    raise UnclearSheet("No row names the columns. Add a heading row with `path` and `label`.")


def _columns(row: SheetRow, heading: str) -> list[int]:
    words = [re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells]
    wanted = {heading} if heading in words else HEADINGS[heading]
    return [column for column, word in enumerate(words) if word in wanted]


def _names_a_photo(cell: str) -> bool:
    return Path(cell).suffix.lower() in PHOTO_SUFFIXES


def _entry(row: SheetRow, layout: SheetLayout, folder: Path) -> tuple[Path, str]:
    if any(row.cells[layout.width :]):
        raise UnclearSheet(
            f"Line {row.line} has more than {layout.width} cells. "
            "Put a value that holds the separator in double quotes, and give each column a heading."
        )
    cells = row.cells + [""] * layout.width
    path, label = cells[layout.path], cells[layout.label]
    if not path or not label:
        raise UnclearSheet(f"Line {row.line} has no {'label' if path else 'path'}.")
    if MANGLED.fullmatch(label):
        raise UnclearSheet(
            f"Line {row.line} has the label {label}, which a spreadsheet has put in place of the "
            "real one. Format the column as text, and enter it again."
        )
    # A pasted no-break space would make a second person who looks the same in every list.
    return folder / path.replace("\\", "/"), normalize("NFC", re.sub("[\xa0\u202f]", " ", label))
