"""Chooses the engine and its network, from the settings, the store's record and what is at hand."""

from contextlib import suppress
from typing import NamedTuple

from app.service.engine_record import EngineRecord
from app.settings import Settings
from model.engine import Engine
from model.engines import EngineConfig, load_engine
from model.errors import NetworkUnavailable
from model.networks.downloads import MINIFASNET, YUNET, fetch_networks
from model.networks.names import CUSTOM_NETWORK, DEFAULT_NETWORK, FITTED, NetworkChoice
from model.options import CPU

CLASSIC_NOTICE = "Running on the classic engine, which is much less accurate on everyday photos."
LIVENESS_NOTICE = (
    f"{MINIFASNET.name} is missing or damaged, so every liveness check fails. Nothing else needs "
    f"it. Run `{MINIFASNET.command}`, then restart."
)


class ChosenEngine(NamedTuple):
    engine: Engine
    shortfall: str | None = None
    """Says why a better engine or network could not be had. It may hold paths."""
    terms: str | None = None
    """A restriction on the network's use."""


def choose_engine(settings: Settings, record: EngineRecord, *, announce: bool) -> ChosenEngine:
    """Load what the settings ask for, or else the best that is no step down from the record.

    With `announce`, each download is told on standard error.
    """
    if settings.engine == "classic" or settings.engine == "paper":
        return ChosenEngine(load_engine(settings.engine, models=settings.models))
    try:
        networks = [settings.network] if settings.network else record.networks()
        return _first_available(settings, networks, announce)
    except NetworkUnavailable as error:
        if settings.network or settings.provider != CPU:
            raise
        if record.name == "deep":
            network = "your own network" if record.network == CUSTOM_NETWORK else record.network
            raise NetworkUnavailable(
                f"{error} These galleries use the deep engine with {network}, so the service will "
                "not start without it. To change on purpose, pass --network NAME or "
                "--engine classic."
            ) from None
        if settings.engine == "deep":
            raise
        classic = load_engine("classic", models=settings.models)
        return ChosenEngine(classic, f"{CLASSIC_NOTICE} {error}")


def public_notice(settings: Settings, record: EngineRecord, chosen: ChosenEngine) -> str | None:
    """Say what the owner should know of the choice, with no path, since /health shows it to all."""
    # The other engines are for running with no network at all, so there it is no news.
    lacks_liveness = chosen.engine.name == "deep" and not chosen.engine.liveness_model.available
    notices = _engine_notice(settings, record, chosen), LIVENESS_NOTICE if lacks_liveness else None
    return " ".join(filter(None, notices)) or None


def _engine_notice(settings: Settings, record: EngineRecord, chosen: ChosenEngine) -> str | None:
    if notice := chosen.shortfall:
        folders = {str(settings.models): "$FACECCA_MODELS", str(FITTED): FITTED.name}
        if record.folder:
            folders[record.folder] = "$FACECCA_NETWORK"
        for folder in sorted(folders, key=len, reverse=True):
            notice = notice.replace(folder, folders[folder])
        return f"{notice} Then restart to upgrade; nobody is lost."
    network = chosen.engine.network
    if record.network == CUSTOM_NETWORK and network not in (CUSTOM_NETWORK, None):
        # The setting may have meant a folder of that name, which is not where it used to be.
        return (
            f"These galleries have moved from your own network to the shipped {network}. "
            "To go back, give its folder with --network; nobody is lost."
        )
    return None


def _first_available(
    settings: Settings, networks: list[NetworkChoice], announce: bool
) -> ChosenEngine:
    """Load `deep` on the first network that can be had, or raise why the first cannot."""
    models, provider = settings.models, settings.provider
    if not settings.offline:  # all of them need the detector, so its failure is waited for once
        fetch_networks(models, [YUNET], announce)
        with suppress(NetworkUnavailable):  # only liveness needs it, and the notice will say so
            fetch_networks(models, [MINIFASNET], announce)
    failures: list[NetworkUnavailable] = []
    for network in networks:
        config = EngineConfig("deep", models, network, provider)
        try:
            if not settings.offline:
                fetch_networks(models, config.downloads, announce)
            engine = load_engine("deep", models=models, network=network, provider=provider)
        except NetworkUnavailable as error:
            failures.append(error)
            continue
        lesser = f"Running on the {network} network, which is less accurate than {DEFAULT_NETWORK}."
        return ChosenEngine(engine, f"{lesser} {failures[0]}" if failures else None, config.terms)
    raise failures[0]
