"""Tells a live face from a picture of one."""

from typing import Literal, NamedTuple

LivenessFailure = Literal["spoof", "too_close", "no_colour", "cropped", "liveness_unavailable"]


class Liveness(NamedTuple):
    score: float | None
    """From 0, for a picture of a face, to 1. It is None where the check could not be made."""
    failure: LivenessFailure | None
    """Why the face does not count as live, or None if it does."""
