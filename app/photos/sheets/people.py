"""Gathers each person's metadata from their rows, and notices two people under one label."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from app.photos.sheets import headings
from app.photos.sheets.entries import Entry
from app.photos.sheets.rows import UnclearSheet
from app.service.labels import caseless


def metadata_by_label(entries: list[Entry]) -> dict[str, dict[str, str]]:
    """Return the cells on which each person's rows agree. The others describe a photo."""
    _refuse_namesakes(entries)
    values: dict[str, dict[str, list[str]]] = {entry.label: defaultdict(list) for entry in entries}
    for entry in entries:
        for heading, cell in entry.cells.items():
            values[entry.label][heading] += [cell] if cell else []
    return {
        label: {
            heading: cells[0] if cells else ""
            for heading, cells in columns.items()
            if len(set(map(_comparable, cells))) <= 1
        }
        for label, columns in values.items()
    }


def id_conflict(stored: Mapping[str, object], listed: Mapping[str, str]) -> str | None:
    """Say how a sheet's ID differs from that of the enrolled person, if it does."""
    old, new = _ids(stored), _ids(listed)
    pairs = [(a, b) for a in old for b in new]
    # Two sheets may head the same column differently, such as `ID` and `Employee ID`.
    pairs = [(a, b) for a, b in pairs if headings.folded(a) == headings.folded(b)] or pairs
    if not pairs or any(_comparable(old[a]) == _comparable(new[b]) for a, b in pairs):
        return None
    a, b = pairs[0]
    return f"has {a} {old[a]}, and this row has {b} {new[b]}"


def _refuse_namesakes(entries: list[Entry]) -> None:
    columns = {heading for entry in entries for heading in entry.cells}
    identifying = sorted(filter(headings.describes_person, columns), key=_ids_first)
    for heading in identifying:
        first: dict[str, Entry] = {}
        for entry in (entry for entry in entries if entry.cells.get(heading)):
            other = first.setdefault(caseless(entry.label), entry)
            if _comparable(other.cells[heading]) != _comparable(entry.cells[heading]):
                raise UnclearSheet(
                    f"{entry.label} seems to be two people: {heading} is {other.cells[heading]} in "
                    f"{other.place} and {entry.cells[heading]} in {entry.place}. "
                    f"{_remedy(entries, identifying)} "
                    f'If they are one person, pass --ignore-column "{heading}".'
                )


def _remedy(entries: list[Entry], columns: Iterable[str]) -> str:
    """Suggest a column that every row fills, and in which no two labels share a value."""
    for heading in columns:
        owners = {(entry.cells.get(heading), caseless(entry.label)) for entry in entries}
        values = {value for value, _ in owners}
        unique = all(values) and len(values) == len(owners)
        if unique and headings.means(heading, headings.PERSON_ID, ".*mail.*"):
            return f'Tell them apart with --label-column "{heading}".'
    return "Give each a label of their own."


def _ids_first(heading: str) -> tuple[bool, bool, str]:
    is_id = headings.means(heading, headings.PERSON_ID)
    return not is_id, headings.means(heading, headings.ROW_NUMBER), heading


def _ids(metadata: Mapping[str, object]) -> dict[str, str]:
    return {
        key: str(value)
        for key, value in metadata.items()
        if value and headings.means(key, headings.PERSON_ID)
    }


def _comparable(cell: str) -> str:
    """Ignore case, and the leading zeros that a spreadsheet drops."""
    return caseless(cell).lstrip("0")
