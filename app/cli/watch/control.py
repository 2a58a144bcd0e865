"""Stops on a signal, and repeats tasks at intervals."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.cli.atomic_write import STOP_SIGNALS

POLL_SECONDS = 0.1


class Stop:
    """Turns the first signal into a request to finish in good order. A second ends the process.

    It is a plain flag, because a signal's handler cannot safely take the lock of an Event.
    """

    def __init__(self) -> None:
        self.requested = False
        for name in ("SIGINT", *STOP_SIGNALS):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as SIGHUP is under `nohup`
                signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _frame: object) -> None:
        self.requested = True
        signal.signal(number, signal.SIG_DFL)

    def sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.requested and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


@contextmanager
def every(seconds: float, task: Callable[[], None]) -> Iterator[None]:
    """Repeat a task in another thread while the block runs."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            task()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
