"""`facecca check`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Data, load_settings
from app.terminal import say


def check(
    data: Data = None,
    set_aside: Annotated[
        bool,
        typer.Option(
            "--set-aside",
            help="Repair the data: keep what can be read, and set the damaged records aside, so "
            "that the server can start without them.",
        ),
    ] = False,
) -> None:
    """Look for damaged or missing data. Stop the server first."""
    from app.service.opening import open_store

    with reporting_failure():
        settings = load_settings(data=data)
        signs = settings.data / "galleries", settings.data / "service.npz"
        if not settings.database_url and not any(map(Path.exists, signs)):
            message = f"{settings.data} is not a data folder. Pass the server's --data."
            raise Failure("no_data", message)
        with closing(open_store(settings.data, settings.database_url)) as store:
            damaged = store.check(set_aside)
        for damage in damaged:
            say(f"{damage.problem} {damage.repair or ''}".strip())
        if damaged and not set_aside:
            remedy = (
                "Put back good copies, or run `facecca check --set-aside` to go on without them."
            )
            raise Failure("damaged_record", remedy)
    say(f"Problems dealt with: {len(damaged)}." if damaged else "Nothing is damaged.")
