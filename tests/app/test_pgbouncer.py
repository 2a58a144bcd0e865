"""Behind a pooler in transaction mode, each statement may reach another session."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faces import encode, orl
from tests.pgbouncer import pgbouncer
from tests.postgres import cluster
from tests.server import enrol, identify

pytestmark = pytest.mark.forked_servers


def test_no_request_fails_behind_the_pooler(serve):
    with cluster(durable=False) as postgres, pgbouncer(postgres.new_database()) as url:
        server = serve(database_url=url, engine="paper")
        key = server.http.post("/keys", json={"role": "manage"}).json()["key"]
        client = server.client(key)

        def visit(number):
            label, image = f"Person {number}", encode(orl(number, 1))
            answers = [
                enrol(client, label, image, detect=False),
                identify(client, image, detect=False),
                *(client.get(f"/people/{label}") for _ in range(5)),
                client.delete(f"/people/{label}") if number % 2 else client.get("/health"),
            ]
            return [answer.status_code for answer in answers]

        with ThreadPoolExecutor(6) as pool:
            statuses = Counter(status for some in pool.map(visit, range(1, 25)) for status in some)
        assert statuses == {201: 24, 204: 12, 200: 156}
        restored = client.post("/restore?replace=true", content=client.get("/backup").content)
        assert restored.json()["people"] == 12
        assert "the database failed" not in server.log


def test_a_database_that_returns_as_a_standby_is_not_read(serve):
    """The pooler greets new connections as the primary once did, so they cannot tell."""
    with cluster(durable=False) as postgres, pgbouncer(postgres.new_database()) as url:
        server = serve(database_url=url, engine="paper")
        server.enrol("Ada", encode(orl(1, 1)), detect=False).raise_for_status()
        signal = postgres.folder / "data/standby.signal"

        signal.touch()
        postgres.restart()
        assert [server.http.get("/people").status_code for _ in range(5)] == [503] * 5
        assert server.http.get("/health").status_code == 503

        signal.unlink()
        postgres.restart()
        assert server.http.get("/people").json()["total"] == 1
