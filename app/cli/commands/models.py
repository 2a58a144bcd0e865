"""`facecca models`."""

import sys

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Models, NetworkOption, load_settings
from app.terminal import say
from model.errors import NetworkUnavailable

cli = typer.Typer(help="Download and check the face networks.", no_args_is_help=True)


@cli.command()
def fetch(models: Models = None, network: NetworkOption = None) -> None:
    """Download any missing networks, and check the files."""
    from model.engines import EngineConfig
    from model.networks.downloads import MINIFASNET, Download, checked, fetch_networks

    with reporting_failure():
        settings = load_settings(models=models, network=network)
        config = EngineConfig("deep", settings.models, settings.network, settings.provider)
        if config.terms:
            say(config.terms, stderr=True)

        def provide(download: Download) -> None:
            if not settings.offline:
                fetch_networks(settings.models, [download], progress=sys.stderr.isatty())
            try:
                print(checked(settings.models, download))
            except NetworkUnavailable as error:
                if not settings.offline:
                    raise
                # The error's own advice is to run this very command.
                raise NetworkUnavailable(f"{error} First unset FACECCA_OFFLINE.") from None

        for download in config.downloads:
            provide(download)
        try:
            provide(MINIFASNET)
        except NetworkUnavailable as error:
            say(f"Liveness checks will fail, but all else works. {error}", stderr=True)
