"""Real nginx on a free loopback port, with the configuration that we ship."""

import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

from tests.ports import free_port
from tests.server import OWNER_KEY

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


class Balancer(NamedTuple):
    http: httpx.Client
    log: Path


def program():
    """Skips the test where nginx is not installed. Debian keeps it off a user's PATH."""
    found = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    return found or pytest.skip("nginx is not installed")


def _configuration(port, replicas):
    """Only the addresses differ, and the log's file."""
    text = CONFIGURATION.read_text()
    for pattern, replacement in {
        r"resolver 127\.0\.0\.11 .*;": "",
        r"server facecca:8000 resolve (.*;)": " ".join(
            rf"server 127.0.0.1:{replica.port} \1" for replica in replicas
        ),
        r"listen 8080;": f"listen 127.0.0.1:{port};",
        r"/dev/stdout": "log",
    }.items():
        text, count = re.subn(pattern, replacement, text)
        assert count == 1, pattern
    return text


@contextmanager
def balancer(replicas):
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="facecca-nginx-") as name:
        folder = Path(name)
        (folder / "nginx.conf").write_text(_configuration(port, replicas))
        with (folder / "log").open("a") as log:
            command = [program(), "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
            process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert process.poll() is None, (folder / "log").read_text()
                time.sleep(0.02)
            (folder / "spool").rmdir()  # so that any attempt to spool fails its request
            url, key = f"http://127.0.0.1:{port}", {"x-api-key": OWNER_KEY}
            with httpx.Client(base_url=url, headers=key, timeout=60, trust_env=False) as client:
                yield Balancer(client, folder / "log")
        finally:
            process.terminate()
            process.wait(timeout=30)
