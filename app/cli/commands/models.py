"""`facecca models`."""

import sys

import typer

from app.cli.failure import reporting_failure
from app.cli.options import Models, load_settings

cli = typer.Typer(help="The networks of the deep engine.", no_args_is_help=True)


@cli.command()
def fetch(models: Models = None) -> None:
    """Download the networks, unless they are there already, and check their hashes."""
    from model.networks.downloads import MOBILEFACENET, YUNET, checked, fetch_networks

    with reporting_failure():
        settings = load_settings(models=models)
        if not settings.offline:
            fetch_networks(settings.models, progress=sys.stderr.isatty())
        for network in (YUNET, MOBILEFACENET):
            print(checked(settings.models, network))
