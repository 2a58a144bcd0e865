"""Decodes a JPEG no finer than it is needed, which is much faster than decoding all of it."""

from contextlib import suppress

from model.arrays import Pixels
from model.box import Box
from model.errors import BadImage, CutShort
from model.imaging.decode import decode
from model.imaging.formats import UNREADABLE, open_image
from model.imaging.scaling import Size, draft_size, max_draft_scale
from model.imaging.truncated_jpeg import repair


class LazyJpeg:
    """A JPEG file, and the finest decoding of it that has been asked for so far."""

    def __init__(self, data: bytes, size: Size, longest: int) -> None:
        """`size` is that of the upright image. No side of a decoding will exceed `longest`."""
        self.size = size
        self.missing: Box | None = None
        self._data, self._longest = data, longest
        self._pixels: Pixels | None = None

    def at_least(self, scale: float) -> Pixels:
        """The upright pixels at that scale or finer, as far as `longest` allows."""
        scale = min(scale, max_draft_scale(self.size, self._longest))
        if self._pixels is None or self._pixels.shape[1] < int(self.size[0] * scale):
            self._pixels = None  # free the coarser decoding first
            self._pixels = self._decode_or_repair(scale)
        return self._pixels

    def _decode_or_repair(self, scale: float) -> Pixels:
        # The second try is outside the block, where the error no longer holds the first's pixels.
        with suppress(BadImage):
            return self._decode(scale)
        try:
            self._data, self.missing = repair(self._data)
        except UNREADABLE as error:
            raise CutShort from error
        return self._decode(scale)

    def _decode(self, scale: float) -> Pixels:
        with open_image(self._data) as image:
            image.draft("RGB", draft_size(image.size, scale))
            return decode(image, self._data, self._longest)[0]
