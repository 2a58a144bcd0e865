"""Boxes under /api/v1 have CompreFace's margins, and stay inside the picture."""

import pytest
from PIL import ExifTags, Image

from tests.faces import encode, photo

R = "/api/v1/recognition"
EDGES = "x_min", "y_min", "x_max", "y_max"


def edges(face):
    return [face["box"][edge] for edge in EDGES]


def native_box(client, image):
    [face] = client.post("/detect", files={"image": image}).json()["faces"]
    return edges(face)


def test_every_route_pads_its_boxes(tenant):
    canvas = Image.new("RGB", (500, 400), "grey")
    canvas.paste(photo(1, 1), (100, 40))
    image = encode(canvas)
    left, top, right, bottom = native_box(tenant, image)
    width, height = right - left, bottom - top
    wanted = [left - 0.21 * width, top - 0.11 * height, right + 0.22 * width, bottom + 0.1 * height]

    def result(path, *names):
        return tenant.post(path, files=dict.fromkeys(names, image)).json()["result"][0]

    image_id = tenant.post(f"{R}/faces?subject=Ada", files={"file": image}).json()["image_id"]
    compared = result("/api/v1/verification/verify", "source_image", "target_image")
    for face in (
        result(f"{R}/recognize", "file"),
        result("/api/v1/detection/detect", "file"),
        result(f"{R}/faces/{image_id}/verify", "file"),
        compared["source_image_face"],
        compared["face_matches"][0],
    ):
        assert edges(face) == pytest.approx(wanted, abs=0.51)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_margin_ends_at_the_edge_of_the_upright_picture(tenant, format):
    narrow = photo(1, 1).crop((30, 0, 250, 320))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways = encode(narrow.transpose(Image.Transpose.ROTATE_90), format, exif=exif)
    files = {"source_image": sideways, "target_image": encode(photo(1, 1))}
    [compared] = tenant.post("/api/v1/verification/verify", files=files).json()["result"]

    left, _, right, bottom = edges(compared["source_image_face"])
    assert (left, right) == (0, narrow.width)
    assert native_box(tenant, sideways)[3] < bottom <= narrow.height
    assert narrow.width < edges(compared["face_matches"][0])[2] <= 280
