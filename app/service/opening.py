"""Starts the service: opens the store, and chooses the engine."""

import gc
from contextlib import ExitStack
from pathlib import Path

from app.service.engine_choice import choose_engine, public_notice
from app.service.engine_record import EngineRecord
from app.service.service import Service
from app.service.state.loader import Progress
from app.settings import Settings
from storage.files.store import FileStore
from storage.store import Store


def open_store(data: Path, database_url: str | None = None) -> Store:
    """Open the database if there is one, and else the data folder."""
    if not database_url:
        return FileStore(data)
    from storage.postgres.store import PostgresStore  # psycopg is an optional dependency

    return PostgresStore(database_url)


def open_service(settings: Settings, progress: Progress | None = None) -> Service:
    """A service that is ready to answer. `progress` hears of views that are derived anew."""
    with ExitStack() as afterwards, ExitStack() as on_failure:
        gc.disable()  # loading makes many objects that last, which collections would walk in vain
        afterwards.callback(gc.enable)
        store = open_store(settings.data, settings.database_url)
        on_failure.callback(store.close)
        record = EngineRecord.read(store)
        chosen = choose_engine(settings, record, announce=progress is not None)
        engine, notice = chosen.engine, public_notice(settings, record, chosen)
        # Recorded first, so that a change that is killed halfway carries on at restart.
        record.after_start(engine.name, engine.network, settings.network).write(store)
        service = Service(
            store, engine, settings, notice=notice, terms=chosen.terms, progress=progress
        )
        on_failure.pop_all()
    return service
