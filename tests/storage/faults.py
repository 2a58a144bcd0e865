"""Make a chosen step of a write to disk fail, as a crash or a broken disk would."""

import errno
import os
import threading
from contextlib import contextmanager

import pytest

from storage.files import disk


class Crash(BaseException):
    """The process is gone: no handler gets to touch the disk again."""


@contextmanager
def failing(step, fault):
    """Fail this thread's step number `step`, and yield the steps that it tries.

    After a `crash` or `broken`, every later step fails too; after a `hiccup` they work.
    """
    steps, thread = [], threading.current_thread()

    def guarded(name, real, partly=None):
        def call(*arguments, **options):
            if threading.current_thread() is thread:
                steps.append(name)
                first = len(steps) == step + 1
                if first and partly:
                    partly(*arguments)
                if first or (len(steps) > step and fault != "hiccup"):
                    raise Crash if fault == "crash" else OSError(errno.ENOSPC, "No space left")
            return real(*arguments, **options)

        return call

    def half_written(path, data):
        path.write_bytes(data[: len(data) // 2])

    with pytest.MonkeyPatch.context() as patch:
        for name in "fsync", "replace", "unlink", "mkdir", "rmdir":
            patch.setattr(os, name, guarded(name, getattr(os, name)))
        patch.setattr(disk, "write", guarded("write", disk.write, half_written))
        yield steps
