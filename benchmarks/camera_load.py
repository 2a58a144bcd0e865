"""Measures the processor time that following a camera takes, with the real `facecca watch`."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import FACECCA, KEY, BenchmarkServer
from model.arrays import Array


def cpu_seconds(server: BenchmarkServer, clip: bytes, gallery: str) -> Array:
    """Watch a clip with the default options. Return the server's CPU time, and the command's."""

    def so_far() -> Array:
        fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
        ticks, own = int(fields[11]) + int(fields[12]), os.times()  # in user and in kernel mode
        return np.array([ticks / os.sysconf("SC_CLK_TCK"), own.children_user + own.children_system])

    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        Path(file.name).write_bytes(clip)
        options = "--url", f"http://127.0.0.1:{server.port}", "--key", KEY, "--gallery", gallery
        before = so_far()
        subprocess.run([FACECCA, "watch", file.name, *options], check=True, capture_output=True)
        return so_far() - before
