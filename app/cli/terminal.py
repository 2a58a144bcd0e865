"""What a command shows: text that cannot steer the terminal, JSON, progress and an exit status."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Annotated

import typer

from model.errors import ModelError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# Control characters, overrides of the writing direction, and a file name's undecodable bytes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Status(IntEnum):
    """2 is a wrong use of the command, which Typer reports."""

    FAILED = 1
    INCOMPLETE = 3
    UNAVAILABLE = 4
    DENIED = 5


class Failure(Exception):
    def __init__(self, code: str, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(line: str = "", *, aside: bool = False) -> None:
    """Print one line of the result or, `aside`, a remark on stderr."""
    stream = sys.stderr if aside else sys.stdout
    line = printable(line).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    print(line, file=stream)


def say_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


@contextmanager
def reporting_failure(as_json: bool) -> Iterator[None]:
    """Turn an expected failure into one line, the API's error shape if asked for, and a status."""
    try:
        yield
    except BrokenPipeError:  # `| head`, which Typer ends quietly
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        failure = Failure("file_error", f"{where}{error.strerror or error}.")
    except ModelError as error:
        failure = Failure(error.code, str(error))
    except Failure as error:
        failure = error
    else:
        return
    say(f"facecca: {failure}", aside=True)
    if as_json:
        say_json({"code": failure.code, "message": str(failure)})
    raise typer.Exit(failure.status)


@contextmanager
def progress(
    title: str, total: int | None, *, in_bytes: bool = False, shown: bool = True
) -> Iterator[Callable[[int], None]]:
    """A bar on stderr, if that is a terminal. Yields the function that advances it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda _: None
        return

    from rich import console
    from rich import progress as bars

    with bars.Progress(
        title,
        bars.BarColumn(),
        bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # else results would leave their pipe for stderr
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps: bar.advance(task, steps)
