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


Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The server's folder of galleries and its key.")
]
EngineOption = Annotated[
    EngineChoice | None,
    typer.Option(help="How to recognise faces. Default: auto, which prefers deep."),
]
Models = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder that holds the downloaded networks.")
]
NetworkOption = Annotated[
    str | None,
    typer.Option(
        "--network",
        metavar="NAME|DIR",
        help=f"The face network: {', '.join(shipped_networks())}, or the folder of your own.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        envvar="FACECCA_URL",
        metavar="URL",
        help="The server's address. Default: the server on this machine.",
    ),
]
Key = Annotated[
    str | None,
    typer.Option(
        "--key",
        envvar="FACECCA_KEY",
        metavar="KEY",
        help="The API key. Default: the owner's, if the server is on a loopback address.",
    ),
]
Gallery = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The gallery to use. Default: the key's own, or `default`."),
]
Create = Annotated[bool, typer.Option("--create", help="Create the gallery if it does not exist.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
IncludeErased = Annotated[
    bool,
    typer.Option(
        "--include-erased",
        help="Also enrol photos that were erased or moved on the server since the last run.",
    ),
]
Detect = Annotated[
    bool,
    typer.Option(
        "--detect/--no-detect",
        help="Look for faces, or take each picture as one face that is already cropped.",
    ),
]
Face = Annotated[
    str | None,
    typer.Option(
        metavar="WHICH",
        callback=_face,
        help="Which face: auto (the dominant one), largest, center or an index (0 is largest).",
    ),
]
MinFace = Annotated[
    int | None,
    typer.Option(
        metavar="PIXELS", min=SMALLEST_MIN_FACE, help="The width of the smallest face to look for."
    ),
]
AnyAngle = Annotated[
    bool, typer.Option("--any-angle", help="Also find faces at any angle, such as lying down.")
]
Liveness = Annotated[
    bool, typer.Option("--liveness", help="Refuse a printed photo that is held before the camera.")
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
