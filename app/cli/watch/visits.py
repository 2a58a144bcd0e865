"""Turns one connection's visits into events that make sense outside it."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from app.cli.watch.events import Event

VISIT_ID_PATTERN = r"[0-9a-f]{16}-[0-9]+"


class Visits:
    """Gives visits lasting ids and real times, and remembers who has yet to leave.

    Make it as the stream opens, since the server counts a camera's seconds from then.
    """

    def __init__(self, camera: str, live: bool) -> None:
        self._camera, self._live = camera, live
        self._connection = uuid4().hex[:16]
        self._opened = time.monotonic()
        self._present: dict[int, Event] = {}
        self._last_seen: dict[int, float] = {}

    def id(self, number: int) -> str:
        return f"{self._connection}-{number}"

    def seen(self, number: int, seconds: float) -> None:
        if number in self._present:
            self._last_seen[number] = seconds

    def event(self, reported: dict[str, Any]) -> Event:
        number = reported["visit"]
        verdict = ("event", "label", "reason", "score", "metadata", "live")
        event = Event(
            visit=self.id(number),
            camera=self._camera,
            **{name: reported[name] for name in verdict},
            **self._when(reported["time"]),
        )
        if event.event == "arrived":
            self._present[number], self._last_seen[number] = event, reported["time"]
        else:
            self._present.pop(number, None)
            self._last_seen.pop(number, None)
        return event

    def departures(self) -> list[Event]:
        """Return a `left` for each visit that the server did not end."""
        return [
            replace(arrival, event="left", **self._when(self._last_seen[number]))
            for number, arrival in self._present.items()
        ]

    def _when(self, seconds: float) -> dict[str, Any]:
        # Counting back from now stays right when the machine's clock is set during a connection.
        ago = time.monotonic() - self._opened - seconds if self._live else 0
        moment = (datetime.now(UTC) - timedelta(seconds=ago)).astimezone()
        return {
            "time": moment.isoformat(timespec="milliseconds"),
            "position": None if self._live else round(seconds, 3),
        }
