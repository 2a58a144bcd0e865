"""`facecca check`."""

from contextlib import closing
from typing import Annotated

import typer

from app.cli.options import Data, fail, failing_plainly, load_settings


def check(
    data: Data = None,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="Move damaged records away. None is deleted.")
    ] = False,
) -> None:
    """Read every stored person and name what is damaged. Stop the server first."""
    from app.service.opening import open_store

    settings = load_settings(data=data)
    if not settings.database_url and not (settings.data / "galleries").is_dir():
        fail(f"{settings.data} is not a data folder. Pass the server's --data.")
    with failing_plainly(), closing(open_store(settings.data, settings.database_url)) as store:
        damaged = store.check(set_aside)
    for damage in damaged:
        moved = f" Moved to {damage.moved_to}." if damage.moved_to else ""
        print(f"{damage.place}: {damage.problem}{moved}")
    if any(damage.moved_to is None for damage in damaged):
        fail("Put back good copies, or run `facecca check --set-aside` to go on without them.")
    print(f"Records set aside: {len(damaged)}." if damaged else "Nothing is damaged.")
