"""Options that the commands for a running server, and those that look at photos, have in common."""

import re
from typing import Annotated

import typer


def _face(choice: str | None) -> str | None:
    if choice is None or re.fullmatch(r"auto|largest|center|[0-9]{1,4}", choice):
        return choice
    raise typer.BadParameter("It is auto, largest, center or an index, 0 being the largest.")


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
    int | None, typer.Option(metavar="PIXELS", min=10, help="The narrowest face to look for.")
]
Rate = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="The share of strangers that may get a name, such as 0.001."),
]
