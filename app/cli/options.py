"""Declares the options that several commands share, and merges options into the settings."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.failure import Failure
from model.networks.names import shipped_networks
from model.options import FACE_CHOICE_PATTERN, SMALLEST_MIN_FACE, EngineChoice

if TYPE_CHECKING:
    from app.settings import Settings


def _face(choice: str | None) -> str | None:
    if choice is None or re.fullmatch(FACE_CHOICE_PATTERN, choice):
        return choice
    raise typer.BadParameter("It is auto, largest, center or an index, 0 being the largest.")


Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The data folder.")]
EngineOption = Annotated[EngineChoice | None, typer.Option(help="Default: auto.")]
Models = Annotated[Path | None, typer.Option(metavar="DIR", help="The folder of the networks.")]
NetworkOption = Annotated[
    str | None,
    typer.Option(
        "--network",
        metavar="NAME|DIR",
        help=f"The embedder: {', '.join(shipped_networks())}, or the folder of your own.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url", envvar="FACECCA_URL", metavar="URL", help="The server. Default: this machine's."
    ),
]
Key = Annotated[
    str | None,
    typer.Option(
        "--key", envvar="FACECCA_KEY", metavar="KEY", help="Default: the owner's, on loopback only."
    ),
]
Gallery = Annotated[
    str | None, typer.Option(metavar="NAME", help="Default: the key's own, or `default`.")
]
Create = Annotated[bool, typer.Option("--create", help="Make the --gallery if it is not there.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
IncludeErased = Annotated[
    bool,
    typer.Option("--include-erased", help="Bring back what was erased since an earlier run."),
]
Detect = Annotated[
    bool, typer.Option("--detect/--no-detect", help="--no-detect: each picture is a cropped face.")
]
Face = Annotated[
    str | None,
    typer.Option(
        metavar="WHICH", callback=_face, help="auto, largest, center or an index (0 is largest)."
    ),
]
MinFace = Annotated[
    int | None,
    typer.Option(metavar="PIXELS", min=SMALLEST_MIN_FACE, help="The narrowest face to look for."),
]
AnyAngle = Annotated[
    bool, typer.Option("--any-angle", help="Also find faces at any angle, such as lying down.")
]
Liveness = Annotated[
    bool, typer.Option("--liveness", help="Refuse a picture of a face, such as a printed photo.")
]
Rate = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="The share of strangers that may get a name, such as 0.001."),
]


def load_settings(**options: Any) -> "Settings":
    """Read the settings from the environment, and override them with the options given."""
    from pydantic import ValidationError

    from app.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]  # its own text would quote the value, which may be a key
        why = problem["msg"].removeprefix("Value error, ")
        message = f"The setting FACECCA_{str(problem['loc'][0]).upper()} is wrong. {why}."
        raise Failure("bad_setting", message) from None
