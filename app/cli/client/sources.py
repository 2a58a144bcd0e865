"""Lists the photos and people of the folders and sheets that `facecca enroll` is given."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from app.cli.client.history import PhotoToEnrol
from app.cli.failure import Failure
from app.photos.folders import PHOTO_SUFFIXES, people_in, photos_in, read_photo, stamp_of
from app.photos.sheets.entries import Entry, read_sheet
from app.photos.sheets.layout import SheetOptions
from app.photos.sheets.people import metadata_by_label
from app.photos.sheets.rows import UnclearSheet


@dataclass
class Listing:
    photos: list[PhotoToEnrol] = field(default_factory=list)
    people: dict[str, dict[str, str]] = field(default_factory=dict)
    """Everyone's metadata by label, with a photo or without. A blank cell is an empty text."""
    misplaced: list[Path] = field(default_factory=list)
    unnamed_rows: int = 0
    why_incomplete: str | None = None
    """Says why people may be missing from the listing, in which case --sync erases nothing."""


def read_sources(sources: list[Path], label: str | None, options: SheetOptions) -> Listing:
    listing = Listing()
    found = [(each, path) for path in sources for each in _entries(path, label, options, listing)]
    try:
        listing.people = metadata_by_label([entry for entry, _ in found])
    except UnclearSheet as error:
        raise Failure("same_label", str(error)) from None
    for entry, source in found:
        if file := entry.photo:
            # Photos given with --label, and rows that choose a face as groups.csv does, only add
            # to a person's faces. Other rows of a sheet can replace one.
            replaces = label is None and not source.is_dir() and entry.face is None
            photo = PhotoToEnrol(
                entry.label,
                str(file),
                f"{file.absolute()} {stamp_of(file)}",
                partial(read_photo, file),
                face=entry.face,
                metadata=listing.people[entry.label],
                file=str(file.parent.resolve() / file.name) if label is None else "",
                sheet=str(source.resolve()) if replaces else "",
            )
            listing.photos.append(photo)
    if not listing.photos and not listing.misplaced:
        names = ", ".join(map(str, sources))
        if listing.unnamed_rows:
            raise Failure(
                "no_photos", f"No row of {names} names a person. Rename the groups first."
            )
        raise Failure("no_photos", f"There are no photos in {names}.")
    return listing


def _entries(
    source: Path, label: str | None, options: SheetOptions, listing: Listing
) -> list[Entry]:
    """Return a source's entries, and note in `listing` what it leaves out."""
    if label is not None:
        return [Entry(label, file) for file in (photos_in(source) if source.is_dir() else [source])]
    if source.is_dir():
        owners = {file: name for name, files in people_in(source).items() for file in files}
        entries = [Entry(name, file) for file, name in owners.items()]
        if misplaced := [file for file in photos_in(source) if file not in owners]:
            listing.misplaced += misplaced
            listing.why_incomplete = f"{source} has photos outside a person's sub-folder"
    elif source.suffix.lower() in PHOTO_SUFFIXES:
        raise Failure("no_label", f"{source} is a photo. Say whose it is with --label.")
    else:
        try:
            sheet = read_sheet(source, options)
        except UnclearSheet as error:
            raise Failure("bad_csv", f"{source}: {error}") from None
        entries = sheet.entries
        listing.unnamed_rows += sheet.unnamed
        if sheet.cut_short:
            listing.why_incomplete = f"{source} seems to end in the middle of a row"
    if not entries:
        listing.why_incomplete = f"{source} lists nobody"
    return entries
