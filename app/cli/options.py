"""Declares the options that several commands share, and merges options into the settings."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.failure import Failure
from model.networks.names import DEFAULT_NETWORK, shipped_networks
from model.options import DEFAULT_MIN_FACE, FACE_CHOICE_PATTERN, SMALLEST_MIN_FACE, EngineChoice

if TYPE_CHECKING:
    from app.settings import Settings


def _face(choice: str | None) -> str | None:
    if choice is None or re.fullmatch(FACE_CHOICE_PATTERN, choice):
        return choice
    raise typer.BadParameter("It is auto, largest, center or an index, 0 being the largest.")


def utf8_text(text: str | None) -> str | None:
    """Refuse an argument with undecodable bytes, which cannot go into a request's address."""
    try:
        return text and text.encode().decode()
    except UnicodeEncodeError:
        raise typer.BadParameter("It is not UTF-8. Check the terminal's encoding.") from None


Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The server's data folder, with its people and its key."),
]
EngineOption = Annotated[
    EngineChoice | None,
    typer.Option(
        help="How to recognise faces: deep uses a face network and is far the most accurate, "
        "while classic and paper need none. Default: auto, which is deep if the network is there."
    ),
]
Models = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder that holds the downloaded networks.")
]
NetworkOption = Annotated[
    str | None,
    typer.Option(
        "--network",
        metavar="NAME|DIR",
        help=f"The deep engine's face network: {', '.join(shipped_networks())}, or a folder with "
        f"your own. Default: {DEFAULT_NETWORK}, or for a server the one that it last used.",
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
        help="The API key. Default: the owner's key from --data, if the server is at localhost.",
    ),
]
Gallery = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        callback=utf8_text,
        help="Which gallery (set of people) to use. Default: the one that the key is limited to, "
        "or the one named default.",
    ),
]
Create = Annotated[bool, typer.Option("--create", help="Create the gallery if it does not exist.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen; change nothing.")]
IncludeErased = Annotated[
    bool,
    typer.Option(
        "--include-erased",
        help="Bring back people and faces that were erased, renamed or moved on the server since "
        "an earlier run. Otherwise their photos are skipped.",
    ),
]
Detect = Annotated[
    bool,
    typer.Option(
        "--detect/--no-detect",
        help="With --no-detect, take each picture as one face that is already cropped.",
    ),
]
Face = Annotated[
    str | None,
    typer.Option(
        metavar="WHICH",
        callback=_face,
        help="Which face to use if there are several: largest, center, a number (0 is the "
        "largest, 1 the next), or auto, which takes a face only if it clearly dominates.",
    ),
]
MinFace = Annotated[
    int | None,
    typer.Option(
        metavar="PIXELS",
        min=SMALLEST_MIN_FACE,
        help="Ignore faces narrower than this. A higher value is faster. "
        f"Default: {DEFAULT_MIN_FACE}, or more in a large picture.",
    ),
]
AnyAngle = Annotated[
    bool,
    typer.Option("--any-angle", help="Also find faces that are sideways or upside down. Slower."),
]
Liveness = Annotated[
    bool, typer.Option("--liveness", help="Refuse a printed photo that is held before the camera.")
]
Rate = Annotated[
    float | None,
    typer.Option(
        metavar="RATE",
        help="How often a stranger may be mistaken for an enrolled person, such as 0.001. "
        "A lower rate misses more of the enrolled people.",
    ),
]


def load_settings(**options: Any) -> "Settings":
    """Read the settings from the environment, and override them with the options given."""
    from pydantic import ValidationError

    from app.settings import Settings

    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]  # its own text would quote the value, which may be a key
        why = problem["msg"].removeprefix("Value error, ")
        name = str(problem["loc"][0])
        option, variable = f"--{name.replace('_', '-')}", f"FACECCA_{name.upper()}"
        source = f"option {option}" if name in given else f"setting {variable}"
        raise Failure("bad_setting", f"The {source} is wrong. {why}.") from None
