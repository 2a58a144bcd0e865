"""The cores and memory that this process may have, and how much of it decoding may take."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEGABYTE = 1 << 20
SERVER_BYTES = 240 * MEGABYTE  # the libraries, the networks, a small gallery and small images
MIN_DECODING_BYTES = 128 * MEGABYTE  # enough for a baseline JPEG of any size


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, or its container's CPU quota if that is less."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        with suppress(OSError, ValueError):  # no such cgroup, or the quota is "max"
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def memory_limit(root: Path = Path("/")) -> int | None:
    """The least of the machine's memory and its container's or systemd unit's limits, in bytes."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file in _cgroup_files(root):
        with suppress(OSError, ValueError):  # no such file, or the limit is "max"
            limits.append(int(file.read_text()))
    return min((limit for limit in limits if limit > 0), default=None)


def decoding_share(limit: int, upload_bytes: int) -> int:
    """The memory that the server and its uploads leave, but at most half, since galleries grow."""
    return max(MIN_DECODING_BYTES, min(limit // 2, limit - SERVER_BYTES - upload_bytes))


def _cgroup_files(root: Path) -> list[Path]:
    """The files that may hold a limit: those of this process's cgroup and of each one above it."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    files = []
    for line in lines:
        _, controller, path = line.split(":", 2)
        if controller in ("", "memory"):  # version 2, version 1
            name = "memory.limit_in_bytes" if controller else "memory.max"
            group = PurePosixPath(path.lstrip("/"))
            mount = root / "sys/fs/cgroup" / controller
            files += [mount / folder / name for folder in (group, *group.parents)]
    return files
