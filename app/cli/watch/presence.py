"""Works out who is in view from the events."""

import time
from typing import Any

from app.cli.watch.events import Event

REMEMBER_SECONDS = 24 * 3600  # how long the last person stays in the state after leaving


class Presence:
    def __init__(self) -> None:
        self.watching = False
        self._visits: dict[str, Event] = {}
        self._last_person: str | None = None
        self._forget_at = 0.0

    def update(self, event: Event) -> None:
        if event.event == "arrived":
            self._visits[event.visit] = event
            self._last_person = event.label or self._last_person
        else:
            arrival = self._visits.pop(event.visit, event)
            if arrival.label == self._last_person and not event.label:  # they have been deleted
                self._last_person = None
        if event.label and event.label == self._last_person:
            self._forget_at = time.monotonic() + REMEMBER_SECONDS

    def state(self) -> dict[str, Any]:
        visits = self._visits.values()
        people = sorted({visit.label for visit in visits if visit.label})
        recent = self._last_person in people or time.monotonic() < self._forget_at
        return {
            "people": people,
            "unknown": sum(visit.reason == "unknown" for visit in visits),
            "last_person": self._last_person if recent else None,
            "watching": self.watching,
        }
