"""Turns a sheet's rows into photos, each with its person's label and other cells."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from app.photos.csv_cells import from_text
from app.photos.sheets import headings
from app.photos.sheets.layout import SheetLayout, SheetOptions, column_named, find_layout
from app.photos.sheets.rows import SAMPLE_ROWS, SheetRow, UnclearSheet
from app.photos.sheets.text import DELIMITERS, RESAVE_ADVICE, read_text, split_rows
from app.service.labels import normalise
from model.options import FACE_CHOICE_PATTERN

MAX_SHEET_BYTES = 128 << 20
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm"}
UNREAD_SUFFIXES = {".xls", ".xlsb", ".ods", ".numbers"}
# What a spreadsheet makes of a long number or a failed formula. It would join different people.
MANGLED = re.compile(r"\d[.,]\d+E\+\d\d|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)|#{3,}")
UNNAMED_GROUP = re.compile(r"group-\d{4,}")


@dataclass(frozen=True)
class Entry:
    label: str
    photo: Path | None
    face: str | None = None
    cells: dict[str, str] = field(default_factory=dict)
    """The row's other cells, by heading."""
    place: str = ""
    """Where the row is, for a message."""


@dataclass(frozen=True)
class Sheet:
    entries: list[Entry]
    unnamed: int
    """How many rows name nobody, and were passed over."""
    cut_short: bool
    """Whether the file seems to end in the middle of a row."""


def read_sheet(file: Path, options: SheetOptions) -> Sheet:
    """Read a sheet in any format. A relative path starts from the file's own folder."""
    rows, layout, open_ended = _table(file, options)
    if heading := layout.heading:
        rows = [row for row in rows if row.line > heading.line and row.cells != heading.cells]
    others = _other_columns(layout, options)
    face = _face_column(others, rows)
    others = {name: column for name, column in others.items() if column != face}
    entries = [entry for row in rows if (entry := _entry(row, layout, face, others, file))]
    cut_short = False
    if open_ended and entries:
        last = entries[-1].photo
        cut_short = len(rows[-1].cells) < layout.width or bool(last and not last.is_file())
    return Sheet(entries, len(rows) - len(entries), cut_short)


def _table(file: Path, options: SheetOptions) -> tuple[list[SheetRow], SheetLayout, bool]:
    """Return the rows, their layout, and whether the last one lacks its line ending."""
    if file.stat().st_size > MAX_SHEET_BYTES:
        raise UnclearSheet(f"A sheet may take {MAX_SHEET_BYTES >> 20} MB at most.")
    if (suffix := file.suffix.lower()) in UNREAD_SUFFIXES:
        raise UnclearSheet(f"The {suffix} format cannot be read. {RESAVE_ADVICE}")
    if suffix in WORKBOOK_SUFFIXES:
        from app.photos.sheets.workbook import read_worksheet  # openpyxl is slow to import

        rows = read_worksheet(file, options.worksheet)
        return rows, find_layout({"": rows[:SAMPLE_ROWS]}, options)[1], False
    text = read_text(file)
    readings = {delimiter: split_rows(text, delimiter, SAMPLE_ROWS) for delimiter in DELIMITERS}
    delimiter, layout = find_layout(readings, options)
    return split_rows(text, delimiter), layout, not text.endswith(("\n", "\r"))


def _other_columns(layout: SheetLayout, options: SheetOptions) -> dict[str, int]:
    """Map the heading of each column that is left for metadata to its position."""
    if not (heading := layout.heading):
        return {}
    ignored = [column_named(heading, name, "--ignore-column") for name in options.ignored_columns]
    # Under `label`, the sheet says who is who, and a plain `id` numbers its rows.
    labelled = headings.means(heading.cells[layout.label[0]], "label")
    others: dict[str, int] = {}
    for column, cell in enumerate(heading.cells):
        taken = column in (layout.photo, *layout.label, *ignored)
        if cell and not taken and not (labelled and headings.means(cell, headings.ROW_NUMBER)):
            name = " ".join(cell.split())
            others[f"{name} ({column + 1})" if name in others else name] = column
    return others


def _face_column(others: dict[str, int], rows: list[SheetRow]) -> int | None:
    """Find the column `face`, unless what it holds shows that it means something else."""
    for name, column in others.items():
        if headings.means(name, "face"):
            cells = [row.cell(column) for row in rows if row.cell(column)]
            if not cells or any(re.fullmatch(FACE_CHOICE_PATTERN, cell) for cell in cells):
                return column
    return None


def _entry(
    row: SheetRow, layout: SheetLayout, face_column: int | None, others: dict[str, int], file: Path
) -> Entry | None:
    """Return the row's entry, or None if the row is meant to name nobody."""
    if any(row.cells[layout.width :]):
        raise UnclearSheet(
            f"Line {row.line} has more than {layout.width} cells. "
            "Put a value that holds the separator in double quotes, and give each column a heading."
        )
    path, names, face = row.cell(layout.photo), [row.cell(each) for each in layout.label], None
    label = " ".join(filter(None, names))
    if face_column is not None:  # as in the sheet of `facecca group`, which guards its cells
        path, label, face = from_text(path), from_text(label), row.cell(face_column) or None
        if UNNAMED_GROUP.fullmatch(label) or (face and not label):
            return None
        if face and not re.fullmatch(FACE_CHOICE_PATTERN, face):
            raise UnclearSheet(
                f"Line {row.line} has the face {face}. Give an index, 0 being the largest."
            )
    if not (label := normalise(label)):
        if path:
            raise UnclearSheet(f"Line {row.line} has no label.")
        return None
    if mangled := next(filter(MANGLED.fullmatch, names), None):
        raise UnclearSheet(
            f"Line {row.line} has the label {mangled}, which a spreadsheet has put in place of the "
            "real one. Format the column as text, and enter it again."
        )
    photo = file.parent / path.replace("\\", "/") if path else None
    cells = {name: row.cell(column) for name, column in others.items()}
    return Entry(label, photo, face, cells, f"{file.name} line {row.line}")
