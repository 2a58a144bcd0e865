from contextlib import ExitStack

import pytest

from app.service.opening import open_store
from app.service.service import Service
from app.settings import Settings
from tests.engines import engine
from tests.storage.stores import reopen

__all__ = ["reopen"]


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def engine_name():
    """The engine that `start` uses unless it is told another. A module may override this."""
    return "classic"


@pytest.fixture
def start(data, engine_name):
    """Starts a service on the test's data folder or on a database, after stopping the last."""
    with ExitStack() as stack:

        def start(name=engine_name, url=None, **settings):
            stack.close()
            store = open_store(data, url)
            stack.callback(store.close)
            return stack.enter_context(Service(store, engine(name), Settings(**settings)))

        yield start


@pytest.fixture
def service(start):
    return start()


@pytest.fixture
def gallery(service):
    return service.gallery()
