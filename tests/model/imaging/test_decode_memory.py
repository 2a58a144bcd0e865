"""An image's header gives a safe estimate of the memory that decoding it takes."""

import ctypes
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from model.errors import ImageTooLarge
from model.imaging.header import read_header
from model.imaging.picture import Picture
from model.options import PictureLimits
from tests.faces import encode, photo

pillow_heif.register_heif_opener()
MEGABYTE = 1 << 20
RGB = photo(1, 1).convert("RGB").resize((2400, 1600))
RGBA = Image.merge("RGBA", [*RGB.split(), RGB.convert("L")])
TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6
HEIC = {"format": "HEIF", "enc_params": {"preset": "ultrafast"}}
WEBP = {"format": "WEBP", "method": 0, "quality": 0}
LZW = {"format": "TIFF", "compression": "tiff_lzw"}


def deep(extension, bits, *options):
    """RGBA with more than 8 bits a sample, which Pillow cannot write."""
    values = np.asarray(RGBA).astype(np.uint16) << (bits - 8)
    return cv2.imencode(extension, values, options)[1].tobytes()


def separate_scans(width, height):
    """A flat grey baseline JPEG that has one scan for each of its three components."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    components = b"".join(bytes([number, 0x11, 0]) for number in (1, 2, 3))
    one_code = bytes([1]) + bytes(16)  # the bit 0 means "no change", or "end of block"
    blocks = bytes(width * height // 64 // 4)  # two such bits each
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xDB, bytes([0] + [1] * 64)),
            segment(0xC0, struct.pack(">BHHB", 8, height, width, 3) + components),
            segment(0xC4, b"\x00" + one_code + b"\x10" + one_code),
            *(segment(0xDA, bytes([1, number, 0, 0, 63, 0])) + blocks for number in (1, 2, 3)),
            b"\xff\xd9",
        ]
    )


def samples():
    yield "JPEG", encode(RGB, exif=TURNED)
    yield "reduced JPEG", encode(RGB.resize((4800, 3200), 0))
    yield "progressive CMYK JPEG", encode(RGB.convert("CMYK"), progressive=True)
    yield "JPEG in separate scans", separate_scans(4800, 3200)
    yield "RGBA PNG", encode(RGBA, "PNG", compress_level=1)
    yield "16-bit PNG", encode(RGB.convert("L").convert("I;16"), "PNG", compress_level=1)
    yield "tall PNG", encode(Image.new("L", (1, 2_000_000)), "PNG")
    yield "GIF", encode(RGB.convert("L"), "GIF", transparency=0, disposal=2)
    yield "BMP", encode(RGB, "BMP")
    yield "turned TIFF", encode(RGB, **LZW, exif=TURNED)
    yield "float TIFF", encode(RGB.convert("F"), "TIFF")
    yield "16-bit TIFF in one strip", deep(".tif", 16, cv2.IMWRITE_TIFF_ROWSPERSTRIP, RGB.height)
    yield "WebP", encode(RGB, **WEBP)
    yield "lossless RGBA WebP", encode(RGBA, **WEBP, lossless=True)
    yield "animated WebP", encode(RGB, **WEBP, save_all=True, append_images=[RGB.rotate(180)])
    yield "AVIF", encode(RGB, "AVIF", speed=10)
    yield "10-bit AVIF", deep(".avif", 10, cv2.IMWRITE_AVIF_DEPTH, 10, cv2.IMWRITE_AVIF_SPEED, 10)
    yield "tiled HEIC", encode(RGB, **HEIC, tile_size=512)
    yield "RGBA HEIC", encode(RGBA, **HEIC, chroma=444)


def status(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def print_peaks(folder):
    """Runs in a process of its own, where no freed memory lies ready for reuse."""
    from app.api.uploads.allocator import tune_allocator

    tune_allocator(MEGABYTE)
    peaks = {}
    for path in Path(folder).iterdir():
        data = path.read_bytes()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = status("VmRSS")
        Picture(data).warped(np.eye(2, 3), (160, 160))
        peaks[path.name] = status("VmHWM") - before
    print(json.dumps(peaks))


@pytest.mark.skipif(sys.platform != "linux", reason="the peak comes from /proc")
def test_the_estimate_covers_the_peak_without_much_to_spare(tmp_path):
    estimates = {}
    for name, data in samples():
        (tmp_path / name).write_bytes(data)
        estimates[name] = read_header(data).memory
    code = f"from tests.model.imaging.test_decode_memory import *; print_peaks({str(tmp_path)!r})"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3])
    shares = {name: peak / estimates[name] for name, peak in json.loads(output).items()}
    assert {name: share for name, share in shares.items() if not 0.4 < share <= 1} == {}


def test_an_image_that_needs_too_much_is_refused_before_decoding():
    header_only = separate_scans(8160, 6120)[:200]
    with pytest.raises(ImageTooLarge, match=r"JPEG of 8160×6120 pixels needs 3\d\d MB .* 240 MB"):
        Picture(header_only, PictureLimits(decoding_bytes=240 * MEGABYTE))


def test_a_tiffs_tiles_count_however_small_the_image_is():
    # Width, height, bits, LZW, grey, then the tiles' width, height, offset and length.
    tags = {256: 8, 257: 8, 258: 8, 259: 5, 262: 1, 322: 16384, 323: 16384, 324: 8, 325: 1}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    data = b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)
    with pytest.raises(ImageTooLarge):
        Picture(data, PictureLimits(decoding_bytes=240 * MEGABYTE))
