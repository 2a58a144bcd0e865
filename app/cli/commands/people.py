"""`facecca people`."""

import json
from typing import Annotated

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Data, Gallery, Json, Key, Url, utf8_text
from app.terminal import counted, say, say_json


def people(
    search: Annotated[
        str,
        typer.Argument(
            callback=utf8_text, help="List only people whose label or metadata contains this."
        ),
    ] = "",
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """List the people, with their face counts and metadata."""
    from app.cli.client.connection import connect
    from app.cli.client.people import list_people

    with reporting_failure(as_json), connect(url, key, data, gallery) as remote:
        found = list_people(remote, search)
    if as_json:
        say_json({"people": found, "total": len(found)})
        return
    for person in found:
        details = "; ".join(
            f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
            for name, value in person["metadata"].items()
        )
        say(f"{person['faces']:5}  {person['label']}" + (f"  ({details})" if details else ""))
    faces = counted(sum(person["faces"] for person in found), "face")
    say(f"{counted(len(found), 'person', 'people')}, {faces}.", stderr=True)
