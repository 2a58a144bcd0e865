"""What callers may choose, with the defaults. It imports nothing slow, so settings can use it."""

from dataclasses import dataclass
from typing import Literal

EngineName = Literal["deep", "classic", "paper"]
EngineChoice = Literal["auto", EngineName]
FaceChoice = Literal["auto", "only", "largest", "center"] | int
"""`auto` is the only or clearly dominant face, and `only` refuses several. 0 is the largest."""

CPU = "CPUExecutionProvider"
DEFAULT_MIN_FACE = 30
SMALLEST_MIN_FACE = 10
FACE_CHOICE_PATTERN = r"^(auto|largest|center|[0-9]{1,4})$"


@dataclass(frozen=True)
class DetectOptions:
    """How to find the faces in a picture, and which of them to use."""

    detect: bool = True
    """False takes the whole picture for one face, already cropped."""
    min_face: int | None = None
    """In pixels. None is DEFAULT_MIN_FACE, or more in a large picture."""
    face: FaceChoice | None = None
    """None is every face."""
    min_confidence: float = 0.0
    limit: int | None = None
    """Use only so many of the largest faces."""
    required: bool = False
    """Whether a picture with no face is an error."""
    liveness: bool = False
    """Whether to check that each face is a live one, and no picture of one."""
    any_angle: bool = False
    """Whether to look for faces that lie at any angle, beside upright ones."""


@dataclass(frozen=True)
class PictureLimits:
    """A picture beyond any of these is refused."""

    megapixels: int = 120
    faces: int = 100
    decoding_bytes: int | None = None


DEFAULT_OPTIONS, DEFAULT_LIMITS = DetectOptions(), PictureLimits()


def parse_face_choice(text: str | None) -> FaceChoice | None:
    """Read an option that matches FACE_CHOICE_PATTERN."""
    return int(text) if text and text.isdigit() else text  # type: ignore[return-value]
