"""Runs `facecca` in a fork of a process that has done the imports, which are most of a start.

The fork is a process of its own, with its own settings, signals and exit status. It shares memory
pages and the hash seed with other forks, so tests of memory or of replicas must not use it.
"""

import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["app.cli.main", "app.serving", "model.engines", "psycopg"])


def _main(arguments, env, stdout, stderr):
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in (1, stdout), (2, stderr):
        with path.open("a") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv = ["facecca", *arguments]

    from app.cli.main import cli

    cli(prog_name="facecca")


class ForkedProcess:
    """Has the part of `subprocess.Popen` that tests use. Its output is added to two files."""

    def __init__(self, arguments, env, stdout, stderr):
        self._process = _context.Process(target=_main, args=(arguments, env, stdout, stderr))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("facecca", timeout)
        return self.poll()

    def send_signal(self, signal):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal)
