import asyncio
import os

import pytest
from PIL import Image

from app.api.errors import ApiError
from app.api.uploads.budget import UploadBudget
from app.api.uploads.decoding import DecodingBudget
from app.resources import usable_cores
from tests.faces import encode


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_threads_follow_affinity_and_quota(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    allowed = len(os.sched_getaffinity(0))
    assert usable_cores(tmp_path) == min(allowed, quota or allowed)


@pytest.mark.parametrize(
    ("side", "options", "at_once"),
    [
        (2000, {"format": "PNG"}, 2),
        (4000, {"format": "PNG"}, 1),
        (4000, {"format": "JPEG", "progressive": True}, 1),
        (4000, {"format": "JPEG", "progressive": True, "icc_profile": bytes(200_000)}, 1),
        (4000, {"format": "JPEG"}, 4),
        (1000, {"format": "PNG"}, 4),
    ],
)
def test_only_so_many_pixels_are_decoded_at_once(side, options, at_once):
    image, decoding = encode(Image.new("L", (side, side)), **options), DecodingBudget(9_000_000)
    inside, counts = set(), []

    async def decode(number, together):
        async with decoding.room_for(image):
            inside.add(number)
            await together.wait()
            await asyncio.sleep(0.02)
            counts.append(len(inside))
            inside.remove(number)

    async def four():
        together = asyncio.Barrier(at_once)
        await asyncio.wait_for(asyncio.gather(*(decode(n, together) for n in range(4))), 30)

    asyncio.run(four())
    assert max(counts) == at_once


def test_memory_held_by_requests_in_work_turns_newcomers_away():
    upload_budget = UploadBudget(capacity=100, timeout=30)
    with upload_budget.track(None) as first, upload_budget.track(None) as second:
        first.hold(70)
        with pytest.raises(ApiError) as refused:
            second.hold(31)
        assert (refused.value.status_code, upload_budget.free) == (503, 30)
    assert upload_budget.free == 100


def test_a_server_has_three_threads_for_every_two_cores(serve):
    assert f'"threads": {usable_cores() * 3 // 2},' in serve().log
