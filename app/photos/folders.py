"""Finds and reads the photos in a user's folders."""

from collections.abc import Iterator
from pathlib import Path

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


def people_in(folder: Path) -> dict[str, list[Path]]:
    """Map each sub-folder that has photos to those photos, both in order of name.

    Deeper photos do not count, or a folder of teams would make each team one person.
    """
    people = {each.name: _own_photos(each) for each in _visible(folder) if each.is_dir()}
    return {name: photos for name, photos in people.items() if photos}


def photos_in(folder: Path) -> list[Path]:
    """List the photos at any depth, in order of name."""
    return list(_walk(folder, frozenset()))


def read_photo(file: Path) -> bytes:
    try:
        if (size := file.stat().st_size) <= MAX_FILE_BYTES:
            return file.read_bytes()
    except OSError as error:
        raise UnusablePhoto("unreadable", f"The file cannot be read: {error.strerror}.") from None
    raise UnusablePhoto("too_large", f"At {size >> 20} MB, the file is too large for a photo.")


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
