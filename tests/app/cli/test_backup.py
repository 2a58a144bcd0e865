import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.faces import encode, photo
from tests.server import FACECCA, enrol, environment, facecca

# A kernel that does not know O_TMPFILE reads it as O_DIRECTORY, and refuses to open the folder.
WITHOUT_UNNAMED_FILES = (
    sys.executable,
    "-c",
    "import os; os.O_TMPFILE = os.O_DIRECTORY; from app.cli.main import cli; cli()",
)


def test_a_backup_is_private_and_restores_only_where_nothing_is_lost(
    tmp_path, run, tenant, labels, proxy
):
    file = tmp_path / "backup.zip"
    enrol(tenant, "Ada", encode(photo(1, 1)))
    assert run("backup", file, "--json").json["people"] == 1
    assert file.stat().st_mode & 0o777 == 0o600

    enrol(tenant, "Bob", encode(photo(2, 1)))
    assert run("backup", file, "--json").json["code"] == "file_exists"
    assert run("restore", file, "--json").json["code"] == "gallery_not_empty"
    assert labels() == {"Ada": 1, "Bob": 1}

    busy = [(503, {"Retry-After": "0"}, b"")]
    url = proxy(lambda path, _: path.startswith("/restore") and busy and busy.pop())
    assert run("restore", file, "--replace", url=url).stdout == "Restored 1 person with 1 face.\n"
    assert (labels(), busy) == ({"Ada": 1}, [])


def test_a_gallery_is_made_only_on_request(tmp_path, server, gallery, run):
    run("backup", tmp_path / "empty.zip")
    command = "restore", tmp_path / "empty.zip", "--gallery", f"{gallery}-new"
    refused = facecca(*command, url=server.url, key=server.key)
    assert (refused.returncode, "with --create" in refused.stderr) == (1, True)
    assert facecca(*command, "--create", url=server.url, key=server.key).returncode == 0
    assert server.http.delete(f"/galleries/{gallery}-new").status_code == 204


@pytest.mark.parametrize(("headers", "status"), [({"Content-Length": 999}, 4), ({}, 1)])
def test_a_download_cut_short_leaves_the_earlier_backup(save, run, proxy, headers, status):
    file = save("backups/backup.zip", b"earlier")
    url = proxy(lambda *_: (200, headers, b"PK\3\4"))
    assert run("backup", file, "--overwrite", url=url).returncode == status
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"earlier"]


@contextmanager
def backup_in_progress(command, file):
    """Yield a `facecca backup` that has asked for the archive, and the connection to answer on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        env = environment(url=f"127.0.0.1:{listener.getsockname()[1]}", key="any")
        with (
            subprocess.Popen([*command, "backup", file, "--overwrite"], env=env) as process,
            listener.accept()[0] as connection,
        ):
            connection.recv(1 << 16)
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            yield process, connection


@pytest.mark.parametrize(
    ("command", "stop"),
    [
        ([FACECCA], signal.SIGTERM),
        ([FACECCA], signal.SIGKILL),
        (WITHOUT_UNNAMED_FILES, signal.SIGTERM),
        (WITHOUT_UNNAMED_FILES, signal.SIGHUP),
    ],
)
def test_a_backup_that_is_stopped_leaves_only_the_earlier_one(save, command, stop):
    file = save("backups/backup.zip", b"earlier")
    # `env` undoes an ignored SIGHUP, in case the tests themselves run under `nohup`.
    with backup_in_progress(["env", "--default-signal", *command], file) as (process, connection):
        connection.sendall(b"names and faces" * 10_000)
        process.send_signal(stop)
        assert process.wait(60) in (-stop, 128 + stop)
    assert [each.read_bytes() for each in file.parent.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("command", [[FACECCA], WITHOUT_UNNAMED_FILES])
def test_a_backup_under_nohup_outlives_its_terminal(save, tenant, command):
    file = save("backups/backup.zip", b"earlier")
    archive = tenant.get("/backup").content
    with backup_in_progress(["nohup", *command], file) as (process, connection):
        process.send_signal(signal.SIGHUP)
        connection.sendall(archive)
    assert process.returncode == 0
    assert [each.read_bytes() for each in file.parent.iterdir()] == [archive]
    assert file.stat().st_mode & 0o777 == 0o600
