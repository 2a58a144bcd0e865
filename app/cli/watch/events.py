"""Defines the events that `facecca watch` reports, and how long they may wait for delivery."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

# While a webhook or broker cannot be reached, at most this many events wait, for this long.
MAX_BACKLOG = 1000
MAX_DELAY_SECONDS = 600
CLOSING_SECONDS = 5  # how long an output that makes no progress may hold up the exit


@dataclass(frozen=True)
class Event:
    event: Literal["arrived", "left"]
    visit: str
    label: str | None
    reason: str | None
    score: float
    time: str
    camera: str
    metadata: dict[str, Any] | None
    live: float | None
    position: float | None
    """The seconds from the start of a file."""

    def as_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        if self.position is None:
            del fields["position"]
        return fields

    def as_sentence(self) -> str:
        who = self.label or f"someone ({str(self.reason).replace('_', ' ')})"
        when = (
            self.time[:19].replace("T", " ") if self.position is None else f"{self.position:.1f} s"
        )
        return f"{when} {self.camera}: {who} {self.event}, score {self.score:.2f}"
