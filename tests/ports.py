"""Loopback ports for the servers that tests start."""

import itertools
import os
import random
import socket
import time
from contextlib import suppress

# The system gives higher ports to outgoing connections, which could take a stopped server's.
FIRST, END = 12000, 32000

_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_own = range(FIRST + _worker, END, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_turns = itertools.count(random.SystemRandom().randrange(len(_own)))  # apart from other runs


def free_port():
    """A port that nothing holds, and that no other test or parallel worker is given."""
    for turn in itertools.islice(_turns, len(_own)):
        port = _own[turn % len(_own)]
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError(f"No port from {FIRST} to {END} is free.")


def wait_until_listening(process, port, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args[0]} did not start:\n{log.read_text()}")
