import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.faces import encode, photo


def preview(client, data, **options):
    answer = client.post("/preview", content=data, params=options).raise_for_status().json()
    shown = Image.open(io.BytesIO(base64.b64decode(answer["jpeg"])), formats=["JPEG"])
    return (answer["width"], answer["height"]), shown


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PPM"])
def test_a_small_photo_comes_back_as_it_is(tenant, format):
    original = photo(5, 1).convert("L")
    size, shown = preview(tenant, encode(original, format))
    assert size == shown.size == original.size
    assert np.abs(np.asarray(shown.convert("L"), int) - np.asarray(original)).mean() < 3


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        ((3200, 800), {}, (1600, 400)),
        ((600, 900), {"side": 90}, (60, 90)),
        ((4000, 1), {}, (1600, 1)),
    ],
)
def test_a_large_photo_is_shrunk_and_its_own_size_is_told(tenant, size, options, expected):
    told, shown = preview(tenant, encode(Image.new("RGB", size), "PNG"), **options)
    assert (told, shown.size) == (size, expected)


def test_bad_and_oversized_input_is_refused(tenant):
    def code(data, **options):
        return tenant.post("/preview", content=data, params=options).json()["code"]

    assert code(b"no picture") == "bad_image"
    assert code(b"P5 60000 60000 255 ") == "image_too_large"
    assert code(encode(photo(5, 1)), side=9000) == "invalid_request"
