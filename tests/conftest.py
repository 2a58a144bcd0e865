import os
import uuid
from contextlib import ExitStack

import pytest

from tests.postgres import cluster
from tests.server import Server


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="how often to kill -9 a busy server")


def _refuse_skip(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must run every test. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.fixture(scope="session")
def postgres():
    """Each parallel worker has its own, so a test may stop it if it starts it again."""
    with cluster(durable=False) as server:
        yield server


@pytest.fixture(params=["files", "postgres"])
def database_url(request):
    """Runs a test on each store: None for a data folder, then an empty database's address."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
def serve(tmp_path, request):
    """Starts servers of this test's own: `serve(**settings)`."""
    usual = {"forked": bool(request.node.get_closest_marker("forked_servers"))}
    with ExitStack() as stack:
        yield lambda data=tmp_path / "data", **settings: stack.enter_context(
            Server(data, **usual | settings)
        )


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with default settings for each worker. Leave its default gallery empty."""
    with Server(tmp_path_factory.mktemp("shared") / "data") as server:
        yield server


@pytest.fixture
def gallery(server):
    """The name of a new, empty gallery on the shared server."""
    name = f"test-{uuid.uuid4().hex[:8]}"
    server.http.put(f"/galleries/{name}").raise_for_status()
    yield name
    server.http.delete(f"/galleries/{name}")


@pytest.fixture
def tenant(server, gallery):
    """A client whose key is limited to that gallery, so that no request need name it."""
    made = server.http.post("/keys", json={"role": "manage", "gallery": gallery})
    return server.client(made.raise_for_status().json()["key"])
