"""The EXIF orientation, which says how a stored image must be turned to stand upright."""

from contextlib import suppress

from PIL import ExifTags, Image

from model.imaging.formats import UNREADABLE
from model.imaging.scaling import Size

TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)  # the stored image's rows are the upright one's columns
LAST_ROW_FIRST = (3, 4, 6, 7)  # the stored image's last row is the upright one's top or left


def orientation_of(image: Image.Image) -> object:
    """Read the EXIF tag, or None if it is broken, since viewers show such a photo all the same.

    `getexif` would also read XMP's orientation, which editors leave stale and browsers ignore.
    """
    with suppress(*UNREADABLE):
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        return exif.get(ExifTags.Base.Orientation)
    return None


def upright_size(size: Size, orientation: object) -> Size:
    return size[::-1] if orientation in SIDEWAYS else size
