"""How much memory an image will take to decode, estimated from its header alone.

The figures are bytes for each pixel. They were measured on these decoders and rounded up, and
tests/model/imaging/test_decode_memory.py checks that they still hold.
"""

import math
import re
import struct

from PIL import ExifTags, Image
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import MAX_TEXT_CHUNK
from PIL.TiffImagePlugin import TiffImageFile

from model.imaging.decode import strip_rows
from model.imaging.orientation import orientation_of
from model.imaging.scaling import Size, draft_size, max_draft_scale, shrink_factor

Tag = ExifTags.Base

STRIP_BYTES = 24  # for each pixel of the strip that is being converted
DECODER_BYTES = 3 << 20
SAMPLES = {420: 1.5, 422: 2, 444: 3}  # for each pixel, by chroma subsampling

# Two boxes of the container that HEIC and AVIF share: a coded image's size, and AV1's format.
CODED_SIZE = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)
AV1_FORMAT = re.compile(rb"\0\0.av1C\x81.(.)", re.DOTALL)
AV1_HIGH_BIT_DEPTH, AV1_HALF_WIDTH, AV1_HALF_HEIGHT = 0x40, 0x08, 0x04  # the last two, of chroma


def decoding_memory(image: ImageFile, data: bytes, longest: int) -> int:
    """The peak in bytes, apart from the file itself. `image` has just been opened from `data`."""
    pixels, result = image.width * image.height, _result(image.size, longest)
    if isinstance(image, JpegImageFile):
        peak = _jpeg(image, data, longest)
    elif isinstance(image, TiffImageFile):
        peak = _tiff(image, data) + result
    elif image.format == "HEIF":
        peak = _heif(image, data, longest) + len(data)
    elif image.format == "AVIF":
        peak = _avif(image, data) + 2 * len(data) + result
    elif image.format == "WEBP":
        peak = _webp_bytes_per_pixel(image, data) * pixels + 2 * len(data)
    elif image.format == "PNG":
        # An animation also keeps what will replace its first frame. Metadata is read whole.
        copies = 3 if image.info.get("disposal") else 1
        peak = copies * _in_pillow(image.mode, image.size) + result + _png_metadata(data)
    elif image.format == "GIF":
        peak = 2 * _in_pillow(image.mode, image.size) + result
    elif image.tile and image.tile[0].codec_name != "raw":
        # Pillow unpacks run-length BMP, and PPM as text or in an odd depth, in Python.
        peak = 3.5 * _in_pillow(image.mode, image.size) + result
    else:
        peak = _in_pillow(image.mode, image.size) + result
    strip = image.width * min(image.height, strip_rows(image.size, longest))
    return int(peak) + STRIP_BYTES * strip + DECODER_BYTES


def _in_pillow(mode: str, size: Size) -> int:
    """Pillow gives every colour pixel four bytes, and every row a pointer."""
    depth = 1 if mode in ("1", "L", "P") else 2 if mode.startswith("I;16") else 4
    return (depth * size[0] + 8) * size[1]


def _result(size: Size, longest: int) -> int:
    """The RGB pixels that are kept."""
    factor = shrink_factor(size, longest)
    return 3 * math.ceil(size[0] / factor) * math.ceil(size[1] / factor)


def _jpeg(image: JpegImageFile, data: bytes, longest: int) -> float:
    """It is decoded at a reduced size, but one with several scans keeps all its coefficients."""
    wanted = draft_size(image.size, max_draft_scale(image.size, longest))
    most = min(image.width // wanted[0], image.height // wanted[1])
    reduction = max(step for step in (1, 2, 4, 8) if step <= most)
    size = math.ceil(image.width / reduction), math.ceil(image.height / reduction)
    coefficients = 0.0
    if image.info.get("progressive") or _has_separate_scans(image, data):
        blocks = [across * down for _, across, down, _ in image.layer]
        samples = sum(blocks) / max(1, *blocks) if blocks else 4
        coefficients = 2 * samples * (image.width + 32) * (image.height + 32)
    return _in_pillow(image.mode, size) + max(coefficients, _result(size, longest))


def _has_separate_scans(image: JpegImageFile, data: bytes) -> bool:
    """Whether the first scan lacks a colour component. Pillow has just read that scan's header."""
    end = image.fp.tell() if image.fp else 0
    return any(
        data[max(0, end - 8 - 2 * count) : end].startswith(
            struct.pack(">HHB", 0xFFDA, 6 + 2 * count, count)
        )
        for count in range(1, image.layers)
    )


def _png_metadata(data: bytes) -> int:
    """Pillow copies any chunk but the pixels' own, and finds those at the end only by decoding."""
    total, place = 0, 8
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        if kind in (b"zTXt", b"iTXt", b"iCCP"):  # these may be compressed
            total += min(1000 * length, MAX_TEXT_CHUNK)
        if kind not in (b"IDAT", b"fdAT"):
            total += min(length, len(data))
        place += length + 12
    return 3 * total


def _tiff(image: TiffImageFile, data: bytes) -> float:
    """libtiff unpacks one strip or tile at a time, and that may be the whole image."""
    tags, whole = image.tag_v2, _in_pillow(image.mode, image.size)
    turned = whole if orientation_of(image) not in (None, 1) else 0
    if not image.use_load_libtiff:
        return whole + turned
    width, height = int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])
    rows = min(height, int(tags.get(Tag.RowsPerStrip) or height))
    block = int(tags.get(Tag.TileWidth, width)) * int(tags.get(Tag.TileLength, rows))
    bits = max(tags.get(Tag.BitsPerSample, (1,))) * int(tags.get(Tag.SamplesPerPixel, 1))
    depth = bits / 8
    if tags.get(Tag.PhotometricInterpretation) == 6:  # YCbCr passes through RGBA
        depth += 4
    if "jpeg" in image.info["compression"]:  # which may be progressive
        depth += bits / 4
    return whole + max(turned, depth * block + len(data))


def _webp_bytes_per_pixel(image: Image.Image, data: bytes) -> float:
    if getattr(image, "is_animated", False):
        return 20
    lossless = data[12:16] == b"VP8L" or (data[12:16] == b"VP8X" and b"VP8L" in data)
    return 9 if image.mode == "RGBA" else 7.5 if lossless else 6.5


def _coded_pixels(image: Image.Image, data: bytes) -> int:
    """A HEIC or AVIF may show only a part of what it has to decode."""
    sizes: list[tuple[int, ...]] = [
        image.size,
        *(struct.unpack(">II", size) for size in CODED_SIZE.findall(data)),
    ]
    return max((width + 32) * (height + 32) for width, height in sizes)


def _heif(image: Image.Image, data: bytes, longest: int) -> float:
    """libheif goes from the coded planes to RGB through full planes, unless it has a shortcut."""
    info, alpha = image.info, image.has_transparency_data
    sample_bytes = 2 if info.get("bit_depth", 8) > 8 else 1
    chroma, colour = info.get("chroma", 444), info.get("nclx_profile", {})
    has_shortcut = (
        (chroma, sample_bytes, alpha) == (420, 1, False)
        and colour.get("full_range_flag", 1)
        and colour.get("matrix_coefficients", 6) in (1, 2, 5, 6, 9)
    )
    depth = SAMPLES[420] + 3 if has_shortcut else (2 * sample_bytes + 1) * (3 + alpha) + 1
    if "tiling" not in info:  # the video decoder then works on all of it at once
        depth += 0.5
    return max(depth * _coded_pixels(image, data), 3 * _result(image.size, longest))


def _avif(image: Image.Image, data: bytes) -> float:
    """AV1's planes stay in memory, beside the RGB that they become and Pillow's copy of that."""
    alpha, planes = image.has_transparency_data, []
    for (flags,) in AV1_FORMAT.findall(data):
        sample_bytes = 2 if flags & AV1_HIGH_BIT_DEPTH else 1
        chroma = 420 if flags & AV1_HALF_HEIGHT else 422 if flags & AV1_HALF_WIDTH else 444
        planes.append(sample_bytes * (SAMPLES[chroma] + alpha))
    depth = 2 * max(planes, default=8) + 3 + alpha + 4
    return depth * _coded_pixels(image, data)
