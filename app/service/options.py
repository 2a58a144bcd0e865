"""What callers tell the service."""

from dataclasses import dataclass
from typing import Literal, cast

EngineChoice = Literal["auto", "deep", "classic", "paper"]
FaceChoice = Literal["auto", "only", "largest", "center"] | int
"""`auto`: the only or clearly dominant face. `only`: refuse several. An index: 0 is the largest."""


def face_choice(text: str | None) -> FaceChoice | None:
    """From an option that has already been checked."""
    return int(text) if text and text.isdigit() else cast(FaceChoice | None, text)


@dataclass(frozen=True)
class Limits:
    max_pixels: int = 120_000_000
    max_faces_per_photo: int = 100
    max_faces_per_person: int = 1000
    max_metadata_bytes: int = 16_384
    max_restore_bytes: int = 8 * 2**30
    max_decoding_bytes: int | None = None


@dataclass(frozen=True)
class Search:
    """How to find the faces in a picture, and which of them to use."""

    detect: bool = True
    min_face: int = 30
    face: FaceChoice | None = None
    """None is every face, or `auto` where just one is needed."""
    min_confidence: float = 0.0
    limit: int | None = None
    """Use only so many of the largest faces."""


@dataclass(frozen=True)
class Photo:
    """One picture to enrol."""

    label: str
    data: bytes
    filename: str = ""


DEFAULT_LIMITS = Limits()
DEFAULT_SEARCH = Search()
