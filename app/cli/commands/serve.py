"""`facecca serve`."""

from typing import Annotated

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Data, EngineOption, Models, NetworkOption, load_settings


def serve(
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on; 0.0.0.0 lets other machines in. Default: 127.0.0.1.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="NUMBER", help="The port; 0 picks a free one. Default: 8000."),
    ] = None,
    data: Data = None,
    models: Models = None,
    engine: EngineOption = None,
    network: NetworkOption = None,
) -> None:
    """Run the service until SIGTERM or Ctrl-C."""
    with reporting_failure():
        settings = load_settings(
            host=host, port=port, data=data, models=models, engine=engine, network=network
        )
        from app.serving import run

        run(settings)
