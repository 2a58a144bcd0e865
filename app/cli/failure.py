"""Ends a command that cannot go on with one line and an exit status, instead of a traceback."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum

import typer

from app.service.errors import ServiceError
from app.terminal import say, say_json
from model.errors import ModelError
from storage.errors import StorageError

EXTRA_OF_PACKAGE = {"psycopg": "postgres"}
# For these error codes, the service's own advice suits a caller of the API, not of a command.
ADVICE = {
    "no_face": "Use a photo of a face or, for one that is cropped to the face, pass --no-detect.",
    "multiple_faces": (
        "Choose one with --face largest, --face center or --face <index>, 0 being the largest."
    ),
    "gallery_not_found": "Check the name. `enroll` and `restore` make a new one with --create.",
    "gallery_not_empty": (
        "Restore into an empty one, or pass --replace to drop them and bring back anyone erased "
        "since."
    ),
}


class ExitStatus(IntEnum):
    """Says how a command failed. Typer itself exits with 2 for wrong arguments."""

    FAILED = 1
    INCOMPLETE = 3
    UNAVAILABLE = 4
    DENIED = 5
    INTERRUPTED = 128 + signal.SIGINT
    TERMINATED = 128 + signal.SIGTERM


class Failure(Exception):
    """A command cannot go on, for a reason that the user can put right."""

    def __init__(self, code: str, message: str, status: ExitStatus = ExitStatus.FAILED) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def with_advice(code: str, message: str) -> str:
    """Replace all but a message's first sentence with our own advice, if its code has any."""
    return (
        f"{message.partition('. ')[0].rstrip('.')}. {ADVICE[code]}" if code in ADVICE else message
    )


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Make Ctrl-C and SIGTERM a Failure, for a command that can carry on where it stopped."""
    status = ExitStatus.INTERRUPTED

    def terminate(_number: int, _frame: object) -> None:
        nonlocal status
        status = ExitStatus.TERMINATED
        raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt:
        # The exit waits for work under way. A second Ctrl-C then ends it, with no traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise Failure(
            "interrupted", "Stopped. Run the command again to carry on.", status
        ) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def reporting_failure(
    as_json: bool = False, so_far: Mapping[str, object] | None = None
) -> Iterator[None]:
    """Print an expected failure as one line, and as the API's JSON if asked to, then exit.

    `so_far` holds lists that the block fills with results. The JSON includes any that has some.
    """
    try:
        yield
    except BrokenPipeError:  # `| head`, which Typer ends quietly
        raise
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        failure = Failure("file_error", f"{where}{error.strerror or error}.")
    except (ModelError, StorageError, ServiceError) as error:
        failure = Failure(error.code, str(error).replace("\n", " "))
    except ModuleNotFoundError as error:
        if not (extra := EXTRA_OF_PACKAGE.get(package := str(error.name).partition(".")[0])):
            raise
        message = f"This needs {package}. Install facecca with its extra [{extra}]."
        failure = Failure(f"no_{package}", message)
    except Failure as error:
        failure = error
    else:
        return
    say(f"facecca: {failure}", stderr=True)
    if as_json:
        done = {name: value for name, value in (so_far or {}).items() if value}
        say_json({"code": failure.code, "message": str(failure), **done})
    raise typer.Exit(failure.status)
