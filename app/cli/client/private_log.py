"""Helps the journal and the saved answers, which are private files that grow a line at a time."""

import hashlib
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path


def append_lines(file: Path, lines: Iterable[str]) -> None:
    """Add lines to a file that only this user can read, and create it if need be."""
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(file, "a", opener=partial(os.open, mode=0o600)) as output:
        # The line break comes first, in case the last write was cut short.
        output.write("".join(f"\n{line}" for line in lines))


def digest(*values: object) -> str:
    """Return a short hash that stands for the values, so that they need not be stored."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
