"""A key and a request belong to one gallery, and end with it. Each test runs on both stores."""

import json
import socket
from contextlib import contextmanager
from http.client import HTTPConnection, IncompleteRead

import httpx
import pytest

from tests.faces import encode, photo
from tests.postgres import execute
from tests.server import enrol, identify

pytestmark = pytest.mark.forked_servers

ADA, GRACE, STRANGER = (encode(photo(number, 1)) for number in (1, 5, 22))
REFUSE_TO_DELETE_KEYS = """
    create function no_space() returns trigger language plpgsql as
        $$ begin raise disk_full; end $$;
    create trigger no_space before delete on facecca_records execute function no_space()
"""


@pytest.fixture
def server(serve, database_url):
    return serve(database_url=database_url, max_metadata_bytes=2**20)


def new_tenant(server, role="manage"):
    """Makes the gallery `shop` if need be, and returns a new key of it."""
    server.http.put("/galleries/shop").raise_for_status()
    return server.http.post("/keys", json={"role": role, "gallery": "shop"}).json()


def labels(server):
    return [each["label"] for each in server.http.get("/people?gallery=shop").json()["people"]]


def paused(server, key, path, **body):
    """Sends a request's head and waits for it to be let in. The result sends the rest."""
    request = httpx.Request("POST", server.url, **body)
    content = request.read()
    connection = HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request(
        "POST", path, None, {**request.headers, "x-api-key": key, "expect": "100-continue"}
    )
    assert connection.sock.recv(4096).startswith(b"HTTP/1.1 100")

    def resume():
        try:
            connection.send(content)
            response = connection.getresponse()
            return response.status, json.load(response).get("code")
        finally:
            connection.close()

    return resume


@contextmanager
def slow_backup(server, key):
    """A download of a backup that is too large for the network's buffers, and has just begun."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.sock = socket.socket()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.sock.connect(("127.0.0.1", server.port))
    connection.request("GET", "/backup?gallery=shop", headers={"x-api-key": key})
    try:
        yield connection.getresponse()
    finally:
        connection.close()


def test_a_key_does_not_open_the_next_gallery_when_the_disk_was_full(server, database_url):
    old = server.client(new_tenant(server)["key"])
    if database_url:
        execute(database_url, REFUSE_TO_DELETE_KEYS)
    else:
        (server.data / "service.tmp").symlink_to("/dev/full")
    assert server.http.delete("/galleries/shop").status_code in (204, 507)
    assert server.http.delete("/galleries/shop").status_code == 404
    new = new_tenant(server)
    for _ in "before a restart", "and after one":
        assert old.get("/people").status_code == 401
        assert [key["id"] for key in server.http.get("/keys").json()["keys"]] == [new["id"]]
        server.restart()


@pytest.mark.parametrize("ending", ["gallery", "owner's gallery", "key"])
def test_a_paused_request_ends_with_its_gallery_or_key(server, ending):
    made = new_tenant(server)
    key = server.key if ending == "owner's gallery" else made["key"]
    empty = server.http.get("/backup?gallery=shop").content
    requests = {
        "/identify?gallery=shop": {"files": {"image": GRACE}},
        "/verify?gallery=shop": {"files": {"image": GRACE, "label": b"Grace"}},
        "/enroll?gallery=shop": {"files": {"images": ADA, "label": b"Ada"}},
        "/restore?gallery=shop&replace=true": {"content": empty},
    }
    if key != server.key:
        requests["/detect"] = {"content": GRACE}
    waiting = [paused(server, key, path, **body) for path, body in requests.items()]

    server.http.delete(f"/keys/{made['id']}" if ending == "key" else "/galleries/shop")
    enrol(server.client(new_tenant(server)["key"]), "Grace", GRACE).raise_for_status()

    refusal = (404, "gallery_not_found") if key == server.key else (401, "wrong_key")
    assert [resume() for resume in waiting] == [refusal] * len(waiting)
    assert labels(server) == ["Grace"]


@pytest.mark.parametrize("ending", ["gallery", "key"])
def test_a_backup_under_way_ends_with_its_gallery_or_key(server, ending):
    made = new_tenant(server)
    tenant = server.client(made["key"])
    for number in range(16):
        tenant.post("/api/v1/recognition/subjects", json={"subject": str(number)})
        tenant.patch(f"/people/{number}", json={"metadata": {"notes": "x" * 10**6}})
    with slow_backup(server, made["key"]) as download:
        server.http.delete(f"/keys/{made['id']}" if ending == "key" else "/galleries/shop")
        enrol(server.client(new_tenant(server)["key"]), "Newcomer", GRACE).raise_for_status()
        with pytest.raises(IncompleteRead) as cut_short:
            download.read()
    assert b"Newcomer" not in cut_short.value.partial
    assert b"manifest.json" not in cut_short.value.partial
    assert '"exception"' not in server.log


def test_an_identify_key_may_only_tighten_the_rate(server):
    kiosk = server.client(new_tenant(server, "identify")["key"])
    server.enrol("Ada", ADA, gallery="shop")
    usual = identify(kiosk, STRANGER).json()
    rate = usual["model"]["false_match_rate"]
    assert identify(kiosk, ADA, false_match_rate=rate).json()["threshold"] == usual["threshold"]
    assert identify(kiosk, ADA, false_match_rate=rate / 2).json()["threshold"] > usual["threshold"]
    for path, files in {"/identify": {}, "/verify": {"label": b"Ada"}}.items():
        answer = kiosk.post(f"{path}?false_match_rate=0.5", files={"image": STRANGER, **files})
        assert (answer.status_code, answer.json()["code"]) == (403, "forbidden")
    assert server.identify(STRANGER, gallery="shop", false_match_rate=0.5).status_code == 200


def test_an_identify_key_cannot_tell_which_labels_exist(server):
    kiosk = server.client(new_tenant(server, "identify")["key"])
    server.enrol(["Ada", "Grace"], ADA, GRACE, gallery="shop")
    server.client(new_tenant(server)["key"]).post(
        "/api/v1/recognition/subjects", json={"subject": "Faceless"}
    )

    def verify(image, label):
        answer = kiosk.post("/verify", files={"image": image, "label": label.encode()})
        stages = [each.split(";")[0] for each in answer.headers["server-timing"].split(", ")]
        return answer.status_code, answer.text, str(sorted(set(stages) - {"upload"}))

    for image in STRANGER, b"no picture":
        claims = "Ada", "Grace", "ada", "Faceless", "Nobody"
        assert len({verify(image, label) for label in claims}) == 1
    assert json.loads(verify(ADA, "Ada")[1])["match"]
