"""Keeps text as text in a CSV file that someone will open in a spreadsheet."""

import re

GUARD = "'"

_NOT_KEPT_AS_TEXT = re.compile(
    r"""
    '*                                          # its own apostrophes, so that from_text is exact
    (?: \s* [-=+@＝＋－＠] .*                    # a formula
      | [\t\r\n] .*
      | \s* [$€£(.]? \d [\d\s.,:/%)e+-]*        # a number, date or time: 007, 1E5, 3/4
      | (?:\d+[-/ ])? (?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec) [-/ ]? \d+
      | true | false
    )
    """,  # noqa: RUF001
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula or convert."""
    return GUARD + cell if _NOT_KEPT_AS_TEXT.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`. An apostrophe that is part of a name, as in 't Hooft, stays."""
    return cell.removeprefix(GUARD) if _NOT_KEPT_AS_TEXT.fullmatch(cell) else cell
