"""A 50-megapixel picture either fits in the server's memory or is refused undecoded."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from tests.engines import models
from tests.faces import encode, photo

SIZE = 8160, 6120


@pytest.fixture(scope="module")
def pictures():
    picture = Image.new("RGB", SIZE, "grey")
    picture.paste(photo(1, 1).resize((1400, 1600)), (3000, 2000))
    return {
        "JPEG": encode(picture),
        "progressive JPEG": encode(picture, progressive=True),
        "RGBA PNG": encode(picture.convert("RGBA"), "PNG", compress_level=1),
        "WebP": encode(picture, "WEBP", method=0),
    }


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


@pytest.mark.skipif(sys.platform != "linux", reason="the peak comes from /proc")
def test_the_settings_for_512_mb_hold_with_several_pictures_at_once(serve, pictures):
    server = serve(engine="deep", models=models(), max_megapixels=52, max_buffered_mb=32, threads=2)
    pair = {"image": pictures["progressive JPEG"], "other": pictures["RGBA PNG"]}
    with ThreadPoolExecutor(8) as pool:
        identified = {name: pool.submit(server.identify, data) for name, data in pictures.items()}
        verified = pool.submit(server.http.post, "/verify", files=pair)
        enrolled = pool.submit(server.enrol, "Ada", pictures["WebP"], pictures["JPEG"])
    assert peak_mb(server) < 512

    refused = identified.pop("WebP").result()
    assert (refused.status_code, refused.json()["code"]) == (413, "image_too_large")
    assert "MB to decode" in refused.json()["message"]
    assert all(len(each.result().json()["faces"]) == 1 for each in identified.values())
    assert verified.result().json()["match"]
    assert len(enrolled.result().json()["enrolled"]) == 1
    assert [each["code"] for each in enrolled.result().json()["rejected"]] == ["image_too_large"]


def test_the_default_settings_take_what_a_small_server_refuses(tenant, pictures):
    answer = tenant.post("/detect", content=pictures["WebP"])
    assert len(answer.json()["faces"]) == 1
