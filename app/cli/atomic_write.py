"""Writes a file so that a command which is stopped halfway leaves no part of it behind."""

import functools
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from app.cli.failure import Failure
from storage.files import disk

# These end Python without running `finally` blocks, unlike Ctrl-C. No system has all four.
STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def atomic_write(path: Path, *, mode: int = 0o600, durable: bool = True) -> Iterator[IO[bytes]]:
    """Yield a file, and name it `path` once it is whole and, if `durable`, on disk.

    Where the system allows, the file has no name until then, so even `kill -9` leaves nothing.
    Elsewhere it has a temporary name, which is visible so that a leftover gets noticed.
    Call this from the main thread, since it handles signals.
    """
    if not path.parent.is_dir():
        raise Failure("file_error", f"There is no folder {path.parent}.")
    partial = path.with_name(f"facecca-{uuid4().hex[:8]}.part")
    with _removed_on_exit(partial):
        unnamed = _open_unnamed(path.parent, mode)
        opener = functools.partial(os.open, mode=mode)
        with unnamed or open(partial, "x+b", opener=opener) as file:
            yield file
            file.flush()
            if durable:
                disk.sync_file(file.fileno())
            if unnamed:
                try:
                    _link(file, path)
                except FileExistsError:  # a link cannot replace a file, but a rename can
                    _link(file, partial)
        if partial.exists():
            partial.replace(path)
    if durable:
        disk.sync(path.parent)


def _open_unnamed(folder: Path, mode: int) -> IO[bytes] | None:
    """Open a file with no name on the folder's file system, if that can make one."""
    if sys.platform == "linux" and OPEN_FILES.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, mode), "r+b")
    return None


def _link(file: IO[bytes], path: Path) -> None:
    """Give a name to an unnamed file."""
    open_files = os.open(OPEN_FILES, os.O_RDONLY)
    try:
        # Only with a folder's descriptor does Python follow the entry in /proc to the file itself.
        os.link(str(file.fileno()), path, src_dir_fd=open_files)
    finally:
        os.close(open_files)


@contextmanager
def _removed_on_exit(path: Path) -> Iterator[None]:
    """Remove a file when the block ends, even if a signal ends it."""

    def stop(number: int, _frame: object) -> None:
        # Remove it here as well, because a second signal could interrupt the clean-up below.
        with suppress(OSError):
            path.unlink()
        sys.exit(128 + number)

    with ExitStack() as stack:
        for number in (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)):
            if signal.getsignal(number) == signal.SIG_DFL:  # under `nohup`, SIGHUP stays ignored
                stack.callback(signal.signal, number, signal.signal(number, stop))
        stack.callback(path.unlink, missing_ok=True)
        yield
