"""Starting the service: which store, and which engine."""

from contextlib import ExitStack
from pathlib import Path

from app.service.options import DEFAULT_LIMITS, EngineChoice, Limits
from app.service.service import Service
from app.service.snapshot import Progress
from model.downloads import MOBILEFACENET, YUNET, fetch_networks
from model.engine import Engine
from model.engines import load_engine
from model.errors import NetworkUnavailable
from model.runtime import CPU
from storage.files import FileStore
from storage.store import Store

FALLEN_BACK = "Running on the classic engine, which is much less accurate on everyday photos."


def open_store(data: Path, database_url: str | None = None) -> Store:
    """The database if there is one, else the data folder. `facecca check` needs only this."""
    if not database_url:
        return FileStore(data)
    from storage.postgres import PostgresStore  # psycopg is an optional dependency

    return PostgresStore(database_url)


def choose_engine(
    choice: EngineChoice,
    models: Path,
    network: Path | None,
    provider: str,
    *,
    offline: bool,
    progress: bool,
) -> tuple[Engine, str | None]:
    """The engine and, if `auto` had to settle for `classic`, why `deep` cannot be had."""
    if choice == "classic" or choice == "paper":
        return load_engine(choice, models=models), None
    try:
        if not offline:
            fetch_networks(models, progress, [YUNET] if network else [YUNET, MOBILEFACENET])
        return load_engine("deep", models=models, network=network, provider=provider), None
    except NetworkUnavailable as error:
        if choice == "deep" or network or provider != CPU:
            raise
        return load_engine("classic", models=models), str(error)


def open_service(
    store: Store,
    *,
    models: Path,
    engine: EngineChoice = "auto",
    network: Path | None = None,
    provider: str = CPU,
    offline: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    false_match_rate: float | None = None,
    progress: Progress | None = None,
) -> Service:
    """A warm service, which now owns the store. The store is closed if it cannot start.

    `progress(gallery, faces done, faces in all)` is called while views are derived anew, as after
    a change of engine. Given one, the download of the networks shows a progress bar too.
    """
    with ExitStack() as on_failure:
        on_failure.callback(store.close)
        in_use = store.records("service").get("engine", {}).get("name")
        chosen, notice = choose_engine(
            engine, models, network, provider, offline=offline, progress=progress is not None
        )
        if notice and in_use == "deep":
            raise NetworkUnavailable(
                f"{notice} These galleries use the deep engine, so the service will not start "
                "without it. To change engine on purpose, pass --engine classic."
            )
        if notice:
            notice = notice.replace(str(models), "$FACECCA_MODELS")  # /health is open to all
            notice = f"{FALLEN_BACK} {notice} Then restart to upgrade; nobody is lost."
        # First, so that a change of engine that is killed halfway carries on in the same direction.
        if in_use != chosen.name:
            store.put_record("service", "engine", {"name": chosen.name})
        service = Service(
            store, chosen, limits, rate=false_match_rate, notice=notice, progress=progress
        )
        on_failure.pop_all()
    return service
