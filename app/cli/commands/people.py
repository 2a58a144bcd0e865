"""`facecca people`."""

from typing import Annotated, Any

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Data, Gallery, Json, Key, Url
from app.terminal import counted, say, say_json

PAGE_SIZE = 100_000  # the server's most, so that nearly any gallery comes in one piece


def people(
    search: Annotated[str, typer.Argument(help="Only labels that hold this, in any case.")] = "",
    gallery: Gallery = None,
    url: Url = None,
    key: Key = None,
    data: Data = None,
    as_json: Json = False,
) -> None:
    """List the people, and how many faces each has."""
    from app.cli.client.connection import connect

    found: list[dict[str, Any]] = []
    with reporting_failure(as_json), connect(url, key, data, gallery) as remote:
        while True:
            options = {"search": search, "offset": len(found), "limit": PAGE_SIZE}
            page = remote.json("GET", "/people", options=options)["people"]
            found += page
            if len(page) < PAGE_SIZE:
                break
    if as_json:
        say_json({"people": found, "total": len(found)})
        return
    for person in found:
        say(f"{person['faces']:5}  {person['label']}")
    faces = counted(sum(person["faces"] for person in found), "face")
    say(f"{counted(len(found), 'person', 'people')}, {faces}.", aside=True)
