"""`facecca delete`."""

from typing import Annotated

import typer

from app.cli.failure import ExitStatus, reporting_failure
from app.cli.options import Data, Gallery, Json, Key, Url
from app.terminal import say, say_json


def delete(
    labels: Annotated[
        list[str],
        typer.Argument(
            metavar="LABEL", help="The people to erase, as `facecca people` lists them."
        ),
    ],
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """Erase people, with their faces and metadata. This cannot be undone."""
    from app.cli.client.connection import connect
    from app.cli.client.people import erase, person_path

    erased: list[str] = []
    missing: list[str] = []
    with reporting_failure(as_json, {"erased": erased}), connect(url, key, data, gallery) as remote:
        for label in dict.fromkeys(labels):
            found = bool(label) and erase(remote, person_path(label))
            (erased if found else missing).append(label)
            if not as_json:
                say(f"Erased: {label}" if found else f"Nobody has the label {label}")
    if as_json:
        say_json({"erased": erased, "not_found": missing})
    if missing:
        raise typer.Exit(ExitStatus.INCOMPLETE if erased else ExitStatus.FAILED)
