"""Finding the photos in a user's folders."""

from collections.abc import Iterator
from pathlib import Path

# Formats that cannot be read count too, so that such a photo is reported and not just left out.
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"),
    *(".gif", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".jxl", ".jp2"),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2"),
}
# What zip on macOS, Windows and network drives leave beside photos: thumbnails and deleted files.
HOUSEKEEPING = {"__MACOSX", "$RECYCLE.BIN", "@eaDir", "#recycle", "@Recycle", "lost+found"}
LARGEST_FILE = 512 << 20


class Unusable(Exception):
    """One photo cannot be had, which is no reason to give up on the others."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def people_in(folder: Path) -> dict[str, list[Path]]:
    """Each sub-folder's name and its photos, both in order of name. Empty ones are left out.

    Deeper photos do not count, or a folder of teams would make each team one person.
    """
    people = {each.name: _own_photos(each) for each in _visible(folder) if each.is_dir()}
    return {name: photos for name, photos in people.items() if photos}


def photos_in(folder: Path) -> list[Path]:
    """The photos at any depth, in order of name."""
    return list(_walk(folder, frozenset()))


def read_photo(file: Path) -> bytes:
    try:
        if (size := file.stat().st_size) <= LARGEST_FILE:
            return file.read_bytes()
    except OSError as error:
        raise Unusable("unreadable", f"The file cannot be read: {error.strerror}.") from None
    raise Unusable("too_large", f"At {size >> 20} MB, the file is too large for a photo.")


def _own_photos(folder: Path) -> list[Path]:
    return [each for each in _visible(folder) if not each.is_dir() and _is_photo(each)]


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link that leads back up
        return
    for each in _visible(folder):
        if each.is_dir():
            yield from _walk(each, above | {real})
        elif _is_photo(each):
            yield each


def _visible(folder: Path) -> list[Path]:
    shown = (each for each in folder.iterdir() if not each.name.startswith("."))
    return sorted((each for each in shown if each.name not in HOUSEKEEPING), key=lambda p: p.name)


def _is_photo(file: Path) -> bool:
    """By its suffix or, failing that, by its first bytes."""
    if file.suffix.lower() in SUFFIXES:
        return True
    if not file.is_file():
        return False
    from PIL import Image

    try:
        Image.open(file, formats=("JPEG", "PNG", "WEBP", "GIF", "TIFF")).close()
    except (OSError, Image.DecompressionBombError):
        return False
    return True
