import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server import environment

SCRIPT = Path(__file__).parents[2] / "deploy/healthcheck.py"


def check(port, **settings):
    command, env = [sys.executable, "-IS", SCRIPT], environment(port=port, **settings)
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_a_running_server_is_healthy(server):
    assert check(server.port).returncode == 0


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_so_is_one_with_tls_under_another_name(serve, tmp_path):
    tls = {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem"}
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=facecca"]
    subprocess.run([*make, "-out", tls["tls_cert"], "-keyout", tls["tls_key"]], check=True)
    assert check(serve(**tls).port, **tls).returncode == 0


def test_a_closed_port_is_not():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = check(closed.getsockname()[1])
    assert done.returncode == 1
    assert done.stderr.startswith("No answer")
