"""Syncing on systems and mounts that differ from a local Linux disk."""

import errno
import fcntl
import os
import sys
from pathlib import Path

import pytest

from storage.files import disk
from tests.faces import encode, photo

# As on a shared folder of a virtual machine: files can be synced, but folders cannot.
SERVE_WITHOUT_FOLDER_SYNC = """
import errno, os, stat
from app.cli.main import cli

def fsync(descriptor, real=os.fsync):
    if stat.S_ISDIR(os.fstat(descriptor).st_mode):
        raise OSError(errno.EINVAL, "Invalid argument")
    real(descriptor)

os.fsync = fsync
cli(["serve"])
"""


def failing_with(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_real_file_system_that_cannot_sync_a_folder_is_no_failure():
    disk.sync(Path("/proc"))


def test_the_server_works_on_such_a_mount_and_warns_once(serve):
    server = serve(command=[sys.executable, "-c", SERVE_WITHOUT_FOLDER_SYNC], api_key=None)
    server.enrol("Ada", encode(photo(1, 1))).raise_for_status()
    assert server.log.count("cannot sync a folder") == 1
    server.restart()
    assert server.http.delete("/people/Ada").status_code == 204


@pytest.mark.parametrize("number", [errno.EIO, errno.ENOSPC, errno.EROFS])
def test_a_failing_disk_stays_loud(tmp_path, monkeypatch, number):
    monkeypatch.setattr(os, "fsync", failing_with(number))
    with pytest.raises(OSError, match=os.strerror(number)):
        disk.sync(tmp_path)


def test_a_file_that_cannot_be_synced_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing_with(errno.EINVAL))
    with pytest.raises(OSError, match="Invalid argument"):
        disk.write(tmp_path / "file", b"data")
    assert list(tmp_path.iterdir()) == []


def test_windows_which_cannot_open_a_folder_makes_one(tmp_path, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(os, "open", failing_with(errno.EACCES))
        disk.make_folder(tmp_path / "new")
    assert (tmp_path / "new").is_dir()


@pytest.fixture
def macos(monkeypatch):
    """Plays macOS, and gives the list of the syncs that are made."""
    calls = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("plain"))
    return calls


def test_macos_flushes_the_drives_cache_for_files_and_folders(tmp_path, macos):
    disk.write(tmp_path / "file", b"data")
    disk.sync(tmp_path)
    assert macos == ["full", "full"]


def test_macos_settles_for_fsync_only_where_there_is_nothing_better(tmp_path, monkeypatch, macos):
    monkeypatch.setattr(fcntl, "fcntl", failing_with(errno.ENOTSUP))
    disk.write(tmp_path / "file", b"data")
    monkeypatch.setattr(fcntl, "fcntl", failing_with(errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        disk.write(tmp_path / "file", b"data")
    assert macos == ["plain"]
