"""Finds and reads the photos in a user's folders."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from app.terminal import counted
from model.errors import UnusablePhoto

# Formats that cannot be read count too, so that such a photo is reported and not just left out.
PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"),
    *(".gif", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".jxl", ".jp2"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
}
# What zip on macOS, Windows and network drives leave beside photos: thumbnails and deleted files.
IGNORED_NAMES = {"__MACOSX", "$RECYCLE.BIN", "@eaDir", "#recycle", "@Recycle", "lost+found"}
MAX_FILE_BYTES = 512 << 20
DRAWN_SUFFIX = ".faces.jpg"  # of the pictures that we draw, which are not the user's photos
MAX_KINDS_LISTED = 6


class LeftOut(NamedTuple):
    """A photo that could not be used, and why."""

    photo: Path
    code: str
    message: str


@dataclass
class Pile:
    """A user's photos, and how many other files of each kind lie among them."""

    photos: list[Path] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, folder: Path, without: Path | None = None) -> "Pile":
        """Look through a folder at any depth, except for the sub-folder `without`."""
        pile = cls()
        skipped = frozenset([without.resolve()] if without else []) - {folder.resolve()}
        for file in _walk(folder, skipped, pile.passed_over):
            if not _is_photo(file):
                pile.passed_over[file.suffix.lower() or "no suffix"] += 1
            elif not file.name.endswith(DRAWN_SUFFIX):
                pile.photos.append(file)
        return pile

    @property
    def remark(self) -> str:
        """Return a sentence on what was passed over, which is empty if nothing was."""
        if not self.passed_over:
            return ""
        kinds = [f"{count:,} {kind}" for kind, count in self.passed_over.most_common()]
        listed = ", ".join(kinds[:MAX_KINDS_LISTED]) + (", ..." if kinds[MAX_KINDS_LISTED:] else "")
        return f"Passed over {counted(self.passed_over.total(), 'other file')}: {listed}."


def people_in(folder: Path) -> dict[str, list[Path]]:
    """Map each sub-folder that has photos to those photos, both in order of name.

    Deeper photos do not count, or a folder of teams would make each team one person.
    """
    people = {each.name: _own_photos(each) for each in _visible(folder) if each.is_dir()}
    return {name: photos for name, photos in people.items() if photos}


def photos_in(folder: Path) -> list[Path]:
    """List the photos at any depth, in order of name."""
    return [file for file in _walk(folder, frozenset()) if _is_photo(file)]


def stamp_of(file: Path) -> str:
    """Return text that changes when the file does. It is empty for a missing file."""
    try:
        status = file.stat()
    except OSError:
        return ""
    # Editors can keep a photo's size and modification time, but not the time of its last change.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_photo(file: Path) -> bytes:
    try:
        if (size := file.stat().st_size) <= MAX_FILE_BYTES:
            return file.read_bytes()
    except OSError as error:
        raise UnusablePhoto("unreadable", f"The file cannot be read: {error.strerror}.") from None
    raise UnusablePhoto("too_large", f"At {size >> 20} MB, the file is too large for a photo.")


def _own_photos(folder: Path) -> list[Path]:
    return [each for each in _visible(folder) if not each.is_dir() and _is_photo(each)]


def _walk(
    folder: Path, skipped: frozenset[Path], passed_over: Counter[str] | None = None
) -> Iterator[Path]:
    """Yield every file. With `passed_over`, count an unreadable sub-folder instead of failing."""
    if (real := folder.resolve()) in skipped:  # such as a link that leads back up
        return
    for each in _visible(folder):
        if not each.is_dir():
            yield each
        elif passed_over is None or os.access(each, os.R_OK | os.X_OK):
            yield from _walk(each, skipped | {real}, passed_over)
        else:
            passed_over["unreadable folder"] += 1


def _visible(folder: Path) -> list[Path]:
    shown = (each for each in folder.iterdir() if not each.name.startswith("."))
    return sorted((each for each in shown if each.name not in IGNORED_NAMES), key=lambda p: p.name)


def _is_photo(file: Path) -> bool:
    """Tell a photo by its suffix or, failing that, by its first bytes."""
    if file.suffix.lower() in PHOTO_SUFFIXES:
        return True
    if not file.is_file():
        return False
    from PIL import Image

    try:
        Image.open(file, formats=("JPEG", "PNG", "WEBP", "GIF", "TIFF")).close()
    except (OSError, Image.DecompressionBombError):
        return False
    return True
