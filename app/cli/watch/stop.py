"""Lets a signal stop `facecca watch` in good order."""

import signal
import time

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
        """Wait, but no longer than until a stop is requested."""
        deadline = time.monotonic() + seconds
        while not self.requested and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
