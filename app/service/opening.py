"""Starts the service: opens the store, and chooses the engine."""

from contextlib import ExitStack
from pathlib import Path

from app.service.service import Service
from app.service.state.loader import Progress
from app.settings import Settings
from model.engine import Engine
from model.engines import EngineConfig, load_engine
from model.errors import NetworkUnavailable
from model.networks.downloads import fetch_networks
from model.options import CPU
from storage.files.store import FileStore
from storage.store import Store

FALLBACK_NOTICE = "Running on the classic engine, which is much less accurate on everyday photos."


def open_store(data: Path, database_url: str | None = None) -> Store:
    """Open the database if there is one, and else the data folder."""
    if not database_url:
        return FileStore(data)
    from storage.postgres.store import PostgresStore  # psycopg is an optional dependency

    return PostgresStore(database_url)


def choose_engine(settings: Settings, *, announce: bool) -> tuple[Engine, str | None]:
    """The engine and, if `auto` had to settle for `classic`, why `deep` cannot be had.

    With `announce`, each download is told on standard error.
    """
    models, network, provider = settings.models, settings.network, settings.provider
    if settings.engine == "classic" or settings.engine == "paper":
        return load_engine(settings.engine, models=models), None
    try:
        if not settings.offline:
            fetch_networks(
                models, EngineConfig("deep", models, network, provider).downloads, announce
            )
        return load_engine("deep", models=models, network=network, provider=provider), None
    except NetworkUnavailable as error:
        if settings.engine == "deep" or network or provider != CPU:
            raise
        return load_engine("classic", models=models), str(error)


def open_service(settings: Settings, progress: Progress | None = None) -> Service:
    """A service that is ready to answer. `progress` hears of views that are derived anew."""
    with ExitStack() as on_failure:
        store = open_store(settings.data, settings.database_url)
        on_failure.callback(store.close)
        in_use = store.records("service").get("engine", {}).get("name")
        engine, notice = choose_engine(settings, announce=progress is not None)
        if notice and in_use == "deep":
            raise NetworkUnavailable(
                f"{notice} These galleries use the deep engine, so the service will not start "
                "without it. To change engine on purpose, pass --engine classic."
            )
        if notice:
            # /health shows the notice to anyone, so it must not give a path away.
            notice = notice.replace(str(settings.models), "$FACECCA_MODELS")
            notice = f"{FALLBACK_NOTICE} {notice} Then restart to upgrade; nobody is lost."
        # Recorded first, so that a change of engine that is killed halfway carries on at restart.
        if in_use != engine.name:
            store.put_record("service", "engine", {"name": engine.name})
        service = Service(store, engine, settings, notice=notice, progress=progress)
        on_failure.pop_all()
    return service
