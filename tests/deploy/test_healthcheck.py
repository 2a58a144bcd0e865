import socket
import subprocess
import sys
from pathlib import Path

from tests.server import environment

SCRIPT = Path(__file__).parents[2] / "deploy/healthcheck.py"


def check(port):
    command = [sys.executable, "-IS", SCRIPT]
    return subprocess.run(command, env=environment(port=port), capture_output=True, text=True)


def test_a_running_server_is_healthy(server):
    assert check(server.port).returncode == 0


def test_a_closed_port_is_not():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = check(closed.getsockname()[1])
    assert done.returncode == 1
    assert done.stderr.startswith("No answer")
