"""Loopback ports for the servers that tests start."""

import itertools
import os
import random
import socket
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
