"""Sign-in links, which stand in for the owner's key in a browser's history."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.api.auth.links import LINK_MINUTES, SignInLinks
from app.api.errors import ApiError
from storage.files.store import FileStore
from tests.server import facecca

pytestmark = pytest.mark.forked_servers


def test_a_link_works_once_on_any_replica_and_is_no_key(serve, database_url):
    first = serve(database_url=database_url)
    second = serve(database_url=database_url) if database_url else first
    printed = facecca("key", "--link", forked=True, port=first.port, api_key=first.key).stdout
    url, token = printed.strip().split("/#link=")
    assert url == first.url
    assert first.client(token).get("/me").status_code == 401
    assert first.http.post("/links/redeem").json()["code"] == "link_expired"

    clients = [server.client(token) for server in (first, second) * 4]
    with ThreadPoolExecutor(len(clients)) as pool:
        answers = list(pool.map(lambda client: client.post("/links/redeem").json(), clients))
    assert [answer["key"] for answer in answers if "key" in answer] == [first.key]
    assert sum("facecca key --link" in answer.get("message", "") for answer in answers) == 7
    assert all(secret not in first.log + second.log for secret in (token, first.key))


def test_a_link_ends_with_time_and_with_the_owners_key(tmp_path, monkeypatch):
    with closing(FileStore(tmp_path)) as store:
        links = SignInLinks("old key", store)
        token, _unused = (links.create().removeprefix("/#link=") for _ in range(2))
        assert token not in str(store.records("links"))
        with pytest.raises(ApiError):
            SignInLinks("new key", store).redeem(token)

        later = time.time() + 60 * LINK_MINUTES + 1
        monkeypatch.setattr(time, "time", lambda: later)
        with pytest.raises(ApiError):
            links.redeem(token)
        links.create()
        assert len(store.records("links")) == 1
