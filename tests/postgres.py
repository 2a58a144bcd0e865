"""A private PostgreSQL for tests, in a temporary folder and on a free port of loopback."""

import os
import pwd
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest

from tests.ports import free_port


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(path).resolve().parent for path in reversed(found) if path), None)


def execute(url, sql, *values):
    """Run one statement as an administrator would, and return its rows."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else None


class Cluster:
    """It skips fsync unless `durable`: stopping a process, however rudely, cuts no power."""

    def __init__(self, programs, folder, durable, primary=None):
        """With a `primary`, it is a streaming standby of that cluster."""
        self._programs, self.folder, self._durable = programs, folder, durable
        self._as_user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            user = pwd.getpwnam("nobody")
            os.chown(folder, user.pw_uid, user.pw_gid)
            self._as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        self.port = free_port()
        if primary:
            quickly = "--no-sync", "--checkpoint=fast"
            self._run("pg_basebackup", *quickly, "--write-recovery-conf", "-d", primary.url())
        else:
            locale = "-E", "UTF8", "--locale=C"
            self._run("initdb", "--no-sync", "--auth=trust", "-U", "facecca", *locale)

    def url(self, database="postgres"):
        return f"postgresql://facecca@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        import psycopg

        name = f"test_{uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return self.url(name)

    @property
    def running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories=''"
        options += f" -c fsync={self._durable}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def promote(self):
        self._run("pg_ctl", "promote", "--wait")

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._as_user
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def cluster(durable=True, primary=None):
    """A running `Cluster`, gone afterwards. Skips the test where PostgreSQL is not installed."""
    pytest.importorskip("psycopg")
    programs = _programs()
    if programs is None:
        pytest.skip("PostgreSQL is not installed (no initdb)")
    # Not under pytest's own folder, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="facecca-postgres-") as folder:
        server = Cluster(programs, Path(folder), durable, primary)
        server.start()
        try:
            yield server
        finally:
            if server.running:
                server.stop("immediate")
