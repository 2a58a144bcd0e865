"""Reads the rows of a CSV file, or of Excel's Unicode Text."""

import csv
import io
import json
import re
from itertools import islice
from pathlib import Path

from app.photos.sheets.rows import SheetRow, UnclearSheet

DELIMITERS = ",;\t|"
RESAVE_ADVICE = 'In a spreadsheet, save it as "CSV UTF-8" or as .xlsx.'


def read_text(file: Path) -> str:
    data = file.read_bytes()
    try:
        # Excel's Unicode Text is UTF-16. The first bytes tell that from UTF-8.
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise UnclearSheet(f"It is not text in UTF-8 or UTF-16. {RESAVE_ADVICE}") from None
    if "\0" in text:
        raise UnclearSheet(f"It holds NUL characters, so it is not text. {RESAVE_ADVICE}")
    return re.sub(r"\Asep=.(?=[\r\n])", "", text)  # Excel's optional first line


def split_rows(text: str, delimiter: str, first: int | None = None) -> list[SheetRow]:
    """Return the rows that are not empty, trimmed. With `first`, tolerate bad quotes."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=first is None)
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
