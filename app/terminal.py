"""Prints lines with control characters escaped, JSON and progress bars."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

T = TypeVar("T")

# Control characters, overrides of the writing direction, and a file name's undecodable bytes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Write out as escapes the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str = "", *, stderr: bool = False) -> None:
    """Print one line, with whatever the terminal would obey or cannot show escaped."""
    stream = sys.stderr if stderr else sys.stdout
    line = printable(line).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    print(line, file=stream)


def say_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def counted(number: int, one: str, many: str = "") -> str:
    """Write a number with its noun, as in "1 face" or "1,200 faces"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@dataclass(frozen=True)
class ProgressBar:
    _display: "Progress"
    _task: "TaskID"

    def advance(self, steps: int = 1) -> None:
        self._display.advance(self._task, steps)

    def update(self, title: str, done: int, total: int) -> None:
        self._display.update(self._task, description=title, completed=done, total=total)

    def track(self, items: Iterable[T]) -> Iterator[T]:
        """Yield the items, and advance by one for each."""
        for item in items:
            yield item
            self.advance()


@contextmanager
def progress(
    title: str, total: int | None = None, *, in_bytes: bool = False, shown: bool = True
) -> Iterator[ProgressBar]:
    """Show a bar on stderr while the block runs, if that is a terminal."""
    import rich.console
    import rich.progress

    display = rich.progress.Progress(
        "{task.description}",
        rich.progress.BarColumn(),
        rich.progress.DownloadColumn() if in_bytes else rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn() if total else rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # else results would leave their pipe for stderr
    )
    with display if shown and sys.stderr.isatty() else nullcontext():
        yield ProgressBar(display, display.add_task(title, total=total))
