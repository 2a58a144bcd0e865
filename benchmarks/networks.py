"""Chooses the network that a benchmark measures."""

from pathlib import Path
from typing import Annotated

import typer

from app.settings import Settings
from model.engine import Engine
from model.engines import load_engine
from model.networks.description import NetworkDescription
from model.networks.names import network_folder
from model.options import EngineName

NetworkOption = Annotated[str, typer.Option(help="The named network that `deep` runs.")]
CacheOption = Annotated[
    Path | None,
    typer.Option(help="A folder of your own that keeps analysed photos between runs."),
]


def engine_on(name: EngineName, network: str) -> Engine:
    """Load an engine. Only `deep` has a network."""
    return load_engine(name, models=Settings().models, network=network)


def embedder_files(network: str, models: Path) -> tuple[NetworkDescription, Path]:
    """Return a named network's description, and the path of its weights."""
    description = NetworkDescription.read(network_folder(network))
    return description, models / description.file
