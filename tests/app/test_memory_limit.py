"""The memory for decoding follows the container's limit, unless it is set."""

import pytest

from app.resources import MEGABYTE, decoding_share, memory_limit
from app.settings import Settings

LIMIT = str(512 * MEGABYTE)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": LIMIT}),
        ("0::/a.slice/b", {"a.slice/memory.max": LIMIT, "a.slice/b/memory.max": "max"}),
        ("4:memory:/docker/1\n1:cpu:/\n0::/", {"memory/memory.limit_in_bytes": LIMIT}),
    ],
    ids=["container", "systemd slice", "version 1"],
)
def test_the_limit_is_that_of_the_strictest_cgroup(tmp_path, groups, files):
    machine = memory_limit(tmp_path)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_limit(tmp_path) == 512 * MEGABYTE < machine


@pytest.mark.parametrize(
    ("limit", "uploads", "share"),
    [(256, 32, 128), (512, 128, 144), (512, 32, 240), (3072, 1, 1536)],
)
def test_decoding_gets_what_the_server_and_its_uploads_leave(limit, uploads, share):
    assert decoding_share(limit * MEGABYTE, uploads * MEGABYTE) == share * MEGABYTE


def test_the_setting_overrides_the_default():
    assert Settings(max_megapixels=52).picture_limits.decoding_bytes == 240 * MEGABYTE
    settings = Settings(max_megapixels=52, max_decoding_mb=900)
    assert settings.picture_limits.decoding_bytes == 900 * MEGABYTE
