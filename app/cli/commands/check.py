"""`facecca check`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli.failure import Failure, reporting_failure
from app.cli.options import Data, load_settings


def check(
    data: Data = None,
    set_aside: Annotated[
        bool,
        typer.Option(
            "--set-aside",
            help="Repair: keep what is readable, and move damaged records to damaged/.",
        ),
    ] = False,
) -> None:
    """Read every stored person and name what is damaged or missing. Stop the server first."""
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
            print(f"{damage.problem} {damage.repair or ''}".strip())
        if damaged and not set_aside:
            remedy = (
                "Put back good copies, or run `facecca check --set-aside` to go on without them."
            )
            raise Failure("damaged_record", remedy)
    print(f"Records set aside: {len(damaged)}." if damaged else "Nothing is damaged.")
