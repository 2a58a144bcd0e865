"""Finds a font that can write a name. OpenCV's own has Latin, Cyrillic, Hebrew and Arabic."""

from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from app.terminal import say

FONT_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "C:/Windows/Fonts"),
)
BUILT_IN_FONT = "sans"


@lru_cache(maxsize=4096)
def legible(name: str, *, warn: bool = True) -> tuple[str, cv2.FontFace]:
    """Return the text to draw and its font. Letters that no font has become code points."""
    path, missing = _best_font(_lacking(_font(BUILT_IN_FONT), frozenset(name)))
    if missing and warn:
        say(f"No installed font can write {name}. Install one, such as Noto.", stderr=True)
    text = "".join(f"<U+{ord(letter):04X}>" if letter in missing else letter for letter in name)
    return text, _font(path)


@cache
def _best_font(letters: frozenset[str]) -> tuple[str, frozenset[str]]:
    """Return the first font that lacks the fewest of the letters, and those that it lacks."""
    best = BUILT_IN_FONT, letters
    for path in _installed() if letters else ():
        font = cv2.FontFace()
        if font.set(path) and len(missing := _lacking(font, letters)) < len(best[1]):
            best = path, missing
            if not missing:
                break
    return best


@cache
def _font(path: str) -> cv2.FontFace:
    return cv2.FontFace(path)


@cache
def _installed() -> list[str]:
    """List the machine's font files, the plain sans-serif ones first."""
    files = (
        file for folder in FONT_FOLDERS for file in Path(folder).expanduser().rglob("*.[ot]t[fc]")
    )
    plain = sorted(files, key=lambda f: ("Sans" not in f.name, "Regular" not in f.name, f.name))
    return [str(file) for file in plain if "LastResort" not in file.name]


def _lacking(font: cv2.FontFace, letters: frozenset[str]) -> frozenset[str]:
    """Find the letters that a font lacks. OpenCV shows that only by drawing a placeholder."""

    def drawn(letter: str) -> bytes:
        canvas = np.zeros((32, 32), np.uint8)
        cv2.putText(canvas, letter, (8, 22), (255,), font, 16)
        return canvas.tobytes()

    placeholder = drawn("\U0010fffd")
    return frozenset(each for each in letters if not each.isascii() and drawn(each) == placeholder)
