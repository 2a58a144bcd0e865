"""Tells the user when something goes away and comes back, and paces the attempts between."""

from datetime import datetime

from app.terminal import say

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15.0


def notice(message: str) -> None:
    """Print a remark on stderr with the time, since it may be read days later."""
    say(f"{datetime.now():%Y-%m-%d %H:%M:%S} facecca: {message}", stderr=True)


class Outage:
    """Follows whether one thing, such as the camera, can be reached."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._cause: str | None = None
        self._pause = FIRST_PAUSE
        self.ever_connected = False

    @property
    def ongoing(self) -> bool:
        return self._cause is not None

    def failed(self, cause: str) -> float:
        """Report a failure, unless it repeats the last, and return the seconds to wait."""
        if cause != self._cause:
            notice(f"The {self._what} is away ({cause.rstrip('.')}). Trying again.")
        self._cause = cause
        pause, self._pause = self._pause, min(2 * self._pause, LONGEST_PAUSE)
        return pause

    def connected(self) -> None:
        if not self.ever_connected:
            notice(f"Connected to the {self._what}.")
        elif self.ongoing:
            notice(f"The {self._what} is back.")
        self._cause, self._pause, self.ever_connected = None, FIRST_PAUSE, True
