"""A private PgBouncer in transaction mode, in front of a database of `tests.postgres`."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.ports import free_port, wait_until_listening

# Taking the server's connections in turn makes anything that relies on a session fail at once.
CONFIGURATION = """
[databases]
pooled = host=127.0.0.1 port={database.port} dbname={name} user={database.username}

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 0
"""


@contextmanager
def pgbouncer(database_url):
    """Yields the URL of the same database through the pooler. Skips if it is not installed."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed")
    database, port = urlsplit(database_url), free_port()
    with tempfile.TemporaryDirectory(prefix="facecca-pgbouncer-") as folder:
        file, log = Path(folder, "pgbouncer.ini"), Path(folder, "log")
        file.write_text(CONFIGURATION.format(database=database, name=database.path[1:], port=port))
        as_user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        with (
            log.open("w") as output,
            subprocess.Popen([program, *as_user, file], stderr=output) as process,
        ):
            try:
                wait_until_listening(process, port, log)
                yield f"postgresql://{database.username}@127.0.0.1:{port}/pooled"
            finally:
                process.kill()
