"""Reads the rows of an Excel workbook, each cell as the text that Excel shows."""

import datetime
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import openpyxl

from app.photos.sheets.rows import SheetRow, UnclearSheet, names_a_photo

MAX_UNPACKED_BYTES = 256 << 20
MAX_CELLS = 20_000_000
UNCALCULATED = "\0"  # stands for a formula with no value, since no cell can hold this character
EMBEDDED_PICTURES = (
    "It has pictures inside it, and no column that names photo files. Save the pictures as files, "
    "and put each one's path in a column."
)


def read_worksheet(file: Path, name: str | None) -> list[SheetRow]:
    """Return the rows of the named worksheet, or else of the visible one that lists photos."""
    values, formulas, has_pictures = _load(file)
    titles = [sheet.title for sheet in values.worksheets]
    if name is None:
        chosen = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
    elif not (chosen := [title for title in titles if title.casefold() == name.casefold()]):
        raise UnclearSheet(f"It has no worksheet {name}, only {', '.join(titles)}.")
    tables = {title: _rows(values[title], formulas[title]) for title in chosen}
    with_photos = [
        title
        for title, rows in tables.items()
        if any(names_a_photo(cell) for row in rows for cell in row.cells)
    ]
    if len(with_photos) > 1:
        raise UnclearSheet(
            f"Several worksheets list photos ({', '.join(with_photos)}). "
            "Choose one with --worksheet NAME."
        )
    if not with_photos and has_pictures:
        raise UnclearSheet(EMBEDDED_PICTURES)
    title = with_photos[0] if with_photos else next((t for t in tables if tables[t]), None)
    for row in tables[title] if title else []:
        for column, text in enumerate(row.cells, 1):
            if text == UNCALCULATED:
                raise UnclearSheet(
                    f"The formula in row {row.line}, column {column}, has no saved value. "
                    "Open the file in a spreadsheet, and save it again."
                )
    return tables[title] if title else []


def _load(file: Path) -> tuple[Any, Any, bool]:
    """Return the workbook with values, the same with formulas, and whether it holds pictures."""
    try:
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnclearSheet(f"A workbook may unpack to {MAX_UNPACKED_BYTES >> 20} MB at most.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about features that would be lost on saving
            values = openpyxl.load_workbook(file, data_only=True, keep_links=False)
            formulas = openpyxl.load_workbook(file, keep_links=False)
    except (UnclearSheet, PermissionError):
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise UnclearSheet(
            "It is damaged, has a password or is not an Excel workbook. Save it again as .xlsx."
        ) from None
    return values, formulas, any(part.filename.startswith("xl/media/") for part in parts)


def _rows(values: Any, formulas: Any) -> list[SheetRow]:
    if values.max_row * values.max_column > MAX_CELLS:
        raise UnclearSheet(
            f"The worksheet {values.title} spans {values.dimensions}, which is too many cells. "
            "Delete its unused rows and columns."
        )
    rows = [
        SheetRow(line, [_text(*both).strip() for both in zip(*pair, strict=True)])
        for line, pair in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1)
    ]
    for merged in values.merged_cells.ranges:  # a name beside several photos belongs to each
        top, *below = rows[merged.min_row - 1 : merged.max_row]
        for row in below:
            row.cells[merged.min_col - 1] = top.cells[merged.min_col - 1]
    return [row for row in rows if any(row.cells)]


def _text(cell: Any, written: Any) -> str:
    """Return a cell's text or, if it links to a photo file, that file's path."""
    formula = str(written.value) if written.data_type == "f" else ""
    linked = re.match(r'=HYPERLINK\(\s*"([^"]*)"\s*[,;)]', formula, re.IGNORECASE)
    target = linked[1] if linked else unquote(getattr(cell.hyperlink, "target", None) or "")
    if names_a_photo(target):
        return re.sub(r"^file:(///(?=[A-Za-z]:|\\\\)|//(?=/))", "", target)
    if cell.value is None:
        # A formula whose result is the empty text has a type, and an uncalculated one has none.
        return UNCALCULATED if formula and cell.data_type == "n" else ""
    return _shown(cell.value, cell.number_format)


def _shown(value: object, number_format: str) -> str:
    """Write a date in ISO form, and a number with the zeros and letters that its format adds."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    pattern = number_format.partition(";")[0]
    # Formats such as 0.00, 0.0% and 0% round the number.
    if decimals := re.fullmatch(r"0\.(0+)(%?)|0(%)", pattern):
        return f"{value:.{len(decimals[1] or '')}{decimals[2] or decimals[3] or 'f'}}"
    if value != int(value):
        return f"{value:.15g}"
    # In a format such as "EMP-"0000, each 0 is a digit's place, and the rest is literal text.
    pieces = re.findall(r'"[^"]*"|\\.|.', pattern)
    if value < 0 or "0" not in pieces or not all(p in "0- ()" or len(p) > 1 for p in pieces):
        return str(int(value))
    digits = str(int(value)).zfill(pieces.count("0"))
    spare = len(digits) - pieces.count("0")  # digits beyond the places all go in the first
    places = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return "".join(next(places) if p == "0" else p.removeprefix("\\").strip('"') for p in pieces)
