"""`facecca models`."""

import sys

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Models, NetworkOption, load_settings
from app.terminal import say

cli = typer.Typer(help="The networks of the deep engine.", no_args_is_help=True)


@cli.command()
def fetch(models: Models = None, network: NetworkOption = None) -> None:
    """Download the detector and the embedder, unless they are there already, and check them."""
    from model.engines import EngineConfig
    from model.networks.downloads import checked, fetch_networks

    with reporting_failure():
        settings = load_settings(models=models, network=network)
        config = EngineConfig("deep", settings.models, settings.network, settings.provider)
        if config.terms:
            say(config.terms, aside=True)
        if not settings.offline:
            fetch_networks(settings.models, config.downloads, progress=sys.stderr.isatty())
        for download in config.downloads:
            print(checked(settings.models, download))
