"""However a photo is saved, it gives the pixels of a clean one."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from model.errors import BadImage, ImageTooLarge
from model.imaging.decode import decode
from model.imaging.picture import Picture
from model.options import PictureLimits
from tests.faces import encode, photo

pillow_heif.register_heif_opener()
pytestmark = pytest.mark.filterwarnings(r"ignore:::PIL\..*")  # as the product does
CLEAN = photo(2, 1)
GREY = np.asarray(CLEAN.convert("L"))
Turn = Image.Transpose
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def assert_clean(data):
    picture = Picture(data)
    assert picture.size == CLEAN.size
    assert np.abs(picture.resized(1) - np.asarray(CLEAN, int)).mean() < 4


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        *(("PNG", mode) for mode in ("RGBA", "LA", "P")),
        *(("TIFF", mode) for mode in ("RGB", "CMYK", "I", "F")),
        *((format, "RGB") for format in ("HEIF", "AVIF", "WEBP", "BMP")),
        *((format, "L") for format in ("GIF", "PPM")),
    ],
)
def test_formats_and_modes(format, mode):
    image = CLEAN.convert("L").convert(mode) if mode == "P" else CLEAN.convert(mode)
    assert_clean(encode(image, format))


@pytest.mark.parametrize(
    ("format", "values"),
    [
        ("PNG", GREY.astype(np.uint16) * 257),
        ("PPM", GREY.astype(np.uint16) * 257),
        ("TIFF", GREY.astype(np.uint16) * 16),
        ("TIFF", GREY.astype(np.float32) / 255),
    ],
    ids=["16-bit PNG", "16-bit PGM", "12 bits in 16", "float"],
)
def test_deep_grey(format, values):
    assert_clean(encode(Image.fromarray(values), format))


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_a_hot_pixel_does_not_darken_ten_bits_in_sixteen(format):
    values = GREY.astype(np.uint16) * 4
    values[0, 0] = values[100, 7] = 65535
    assert_clean(encode(Image.fromarray(values), format))


@pytest.mark.parametrize("format", ["JPEG", "AVIF", "WEBP", "PNG", "TIFF"])
def test_an_orientation_in_xmp_alone_is_ignored_as_browsers_do(format):
    xmp = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode())
    data = encode(CLEAN, format, xmp=xmp, pnginfo=text, tiffinfo={700: xmp})
    assert xmp in data
    assert_clean(data)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_no_end_marker(options):
    assert_clean(encode(CLEAN, **options)[:-2])


@pytest.mark.parametrize("orientation", [1, *STORED_AS])
def test_a_jpeg_without_its_end_says_which_part_is_missing(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = CLEAN.transpose(STORED_AS[orientation]) if orientation > 1 else CLEAN
    data = encode(stored, exif=exif.tobytes())
    picture = Picture(data[: len(data) * 92 // 100])
    wrong = np.abs(picture.resized(1) - np.asarray(CLEAN, int)).max(axis=2) > 20
    box = picture.missing
    assert wrong[box.y_min : box.y_max, box.x_min : box.x_max].sum() == wrong.sum() > box.area / 3


def test_the_first_frame_of_several_is_used():
    assert_clean(encode(CLEAN, "MPO", save_all=True, append_images=[photo(3, 1)]))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientations(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_clean(encode(CLEAN.transpose(STORED_AS[orientation]), format, exif=exif.tobytes()))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_broken_exif_is_ignored(format):
    for broken in (b"MM\0*\0\0\0\x08\xff\xff nonsense", b" not even a header"):
        assert_clean(encode(CLEAN, format, exif=b"Exif\0\0" + broken))


@pytest.mark.parametrize("tag", [ExifTags.Base.XResolution, ExifTags.Base.YCbCrPositioning])
def test_a_tag_of_the_wrong_type_does_not_spoil_the_orientation(tag):
    entries = struct.pack(">HHIHH", 274, 3, 1, 6, 0) + struct.pack(">HHI4s", tag, 2, 3, b"72")
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x02" + entries + bytes(4)
    assert_clean(encode(CLEAN.transpose(STORED_AS[6]), exif=exif))


def test_what_transparency_hides_stays_hidden():
    hidden = CLEAN.copy()
    hidden.putalpha(0)
    assert (Picture(encode(hidden, "PNG")).resized(1) == 255).all()


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("factor", [1, 5, 16])
def test_a_warp_cuts_out_the_same_place_at_any_size(format, factor):
    picture = Picture(encode(CLEAN.resize((280 * factor, 320 * factor)), format))
    picture.resized(0.05)
    shift = (1 / factor - 1) / 2  # between the centres of the pixels
    matrix = np.array([[1 / factor, 0, shift - 60], [0, 1 / factor, shift - 80]])
    cut = picture.warped(matrix, (160, 160))
    assert np.abs(cut - np.asarray(CLEAN, int)[80:240, 60:220]).mean() < 3


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "TIFF", "BMP"])
def test_a_file_cut_short_is_refused(format):
    data = encode(CLEAN, format)
    with pytest.raises(BadImage):
        Picture(data[: len(data) * 2 // 3]).resized(1)


@pytest.mark.parametrize(
    "data", [b"", b"plain text", encode(CLEAN, "EPS")], ids=["empty", "text", "EPS"]
)
def test_what_is_no_image_is_refused(data):
    with pytest.raises(BadImage, match="not an image"):
        Picture(data)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "PPM"])
def test_random_damage_gives_pixels_or_a_clear_error(format):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(60):
        data = bytearray(encode(CLEAN.resize((40, 40)), format))
        for place in random.integers(0, 200, 3):
            data[place] = random.integers(256)
        try:
            outcomes.add(Picture(bytes(data), PictureLimits(megapixels=1)).resized(0.5).shape[2])
        except (BadImage, ImageTooLarge):
            outcomes.add("refused")
    assert outcomes <= {3, "refused"}


def test_too_many_pixels_are_refused_before_decoding():
    header_only = encode(Image.new("1", (20_000, 20_000)), "PNG")[:100]
    with pytest.raises(ImageTooLarge, match="20000×20000"):
        Picture(header_only)


@pytest.mark.parametrize("orientation", [1, *STORED_AS])
@pytest.mark.parametrize(("format", "size"), [("PNG", (4101, 151)), ("WEBP", (701, 503))])
def test_decoding_in_strips_equals_decoding_whole(format, size, orientation):
    stored = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size[::-1], 4), np.uint8))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode(stored, format, exif=exif.tobytes(), method=0, compress_level=0)

    whole = ImageOps.exif_transpose(Image.open(io.BytesIO(data)).reduce(1 + size[0] // 4096))
    expected = Image.alpha_composite(Image.new("RGBA", whole.size, "white"), whole).convert("RGB")
    assert np.array_equal(decode(Image.open(io.BytesIO(data)), data)[0], expected)
