"""`facecca key`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Data, Key, Url, load_settings
from app.owner_key import stored_key


def key(
    link: Annotated[
        bool,
        typer.Option(
            "--link",
            help="Print a link that signs in to the web console once. The server must be running.",
        ),
    ] = False,
    url: Url = None,
    key: Key = None,
    data: Data = None,
) -> None:
    """Print the owner's API key, or a sign-in link."""
    with reporting_failure():
        print(_new_link(url, key, data) if link else _owner_key(data))


def _owner_key(data: Path | None) -> str:
    settings = load_settings(data=data)
    if found := settings.api_key or stored_key(settings.data):
        return found
    remedy = "Run `facecca serve` first, or pass its --data."
    raise Failure("missing_key", f"{settings.data} has no key. {remedy}")


def _new_link(url: str | None, key: str | None, data: Path | None) -> str:
    from app.cli.client.connection import connect

    with connect(url, key, data, gallery=None) as remote:
        return f"{str(remote.url).rstrip('/')}{remote.json('POST', '/links')['path']}"
