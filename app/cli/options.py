"""What the commands have in common: options, settings, and failing in one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from model.errors import ModelError
from model.options import EngineChoice
from storage.errors import StorageError

if TYPE_CHECKING:
    from app.settings import Settings

EXTRAS = {"psycopg": "postgres", "matplotlib": "plots"}

Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder.")]
EngineOption = Annotated[EngineChoice | None, typer.Option(help="Default: auto.")]
Models = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of the networks.")]


def fail(message: str) -> NoReturn:
    typer.echo(f"facecca: {message}", err=True)
    raise typer.Exit(1)


@contextmanager
def failing_plainly() -> Iterator[None]:
    """Turn an expected failure into one line and exit status 1."""
    try:
        yield
    except (ModelError, StorageError, OSError) as error:
        fail(str(error).replace("\n", " "))
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]) not in EXTRAS:
            raise
        fail(f"This needs {package}. Install facecca with its extra [{EXTRAS[package]}].")


def load_settings(**options: Any) -> "Settings":
    """The environment's settings, overridden by those options that were given."""
    from pydantic import ValidationError

    from app.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]  # its own text would quote the value, which may be a key
        fail(f"The setting FACECCA_{str(problem['loc'][0]).upper()} is wrong. {problem['msg']}.")
