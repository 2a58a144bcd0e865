import re
import socket
import uuid

import pytest

from app.server import ROUTES
from tests.faces import encode, photo
from tests.server import enrol, identify

pytestmark = pytest.mark.forked_servers

ADA, GRACE, STRANGER = encode(photo(1, 1)), encode(photo(5, 1)), encode(photo(22, 1))
SECRET = "Hopper"
R = "/api/v1/recognition"

# The least that each route needs. A route that is missing here fails the walk.
NEEDS = {
    "nothing": ["GET /health", "GET /health/live", "GET /", "GET /console/{path:path}"],
    "identify": [
        *("POST /identify", "POST /verify", "POST /detect", "POST /visits", "GET /me"),
        *(f"POST {R}/recognize", "POST /api/v1/detection/detect"),
        *("POST /api/v1/verification/verify", "POST /preview"),
        *(
            f"{method} /api/v1/{{rest:path}}"
            for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        ),
    ],
    "manage": [
        *("POST /enroll", "GET /people", "GET /galleries", "GET /model", "GET /model/audit"),
        *("PUT /model/audit/confirmed/{label}/{id}", "DELETE /model/audit/confirmed/{label}/{id}"),
        "PUT /model/audit/different/{label}/{other}",
        "DELETE /model/audit/different/{label}/{other}",
        *("GET /people/{label}", "PATCH /people/{label}", "DELETE /people/{label}"),
        *("GET /faces/{id}/image", "PATCH /faces/{id}", "DELETE /faces/{id}"),
        *("GET /backup", "POST /restore"),
        *(f"{m} {R}/subjects{end}" for m in ("GET", "POST", "DELETE") for end in ("", "/")),
        *(f"{method} {R}/subjects/{{subject}}" for method in ("PUT", "DELETE")),
        *(f"{method} {R}/faces" for method in ("GET", "POST", "DELETE")),
        *(f"POST {R}/faces/delete", f"DELETE {R}/faces/{{image_id}}"),
        *(f"POST {R}/faces/{{image_id}}/verify", f"GET {R}/faces/{{image_id}}/img"),
        "GET /api/v1/static/{api_key}/images/{image_id}",
    ],
    "owner": [
        *("PUT /galleries/{name}", "DELETE /galleries/{name}", "GET /metrics"),
        *("GET /keys", "POST /keys", "DELETE /keys/{id}", "POST /links"),
    ],
}


def make_key(server, role, gallery):
    return server.http.post("/keys", json={"role": role, "gallery": gallery}).json()


def is_turned_away(answer):
    if answer.url.path.startswith("/api/v1/"):
        return answer.is_error and answer.json()["code"] in (10, 20, 32)
    return answer.status_code in (401, 403)


@pytest.fixture
def kiosk(server, gallery, tenant):
    enrol(tenant, ["Ada", SECRET], ADA, GRACE)
    return server.client(make_key(server, "identify", gallery)["key"])


def test_every_route_with_every_kind_of_key(serve):
    server = serve(compreface_delete_all=True)
    routes = [
        f"{method} {route.path}" for route in ROUTES for method in getattr(route, "methods", ["WS"])
    ]
    routes.remove("WS /stream")  # test_stream.py tries its keys
    routes.remove("POST /links/redeem")  # it takes no key, as test_links.py shows
    assert sorted(routes) == sorted(route for group in NEEDS.values() for route in group)

    revoked = make_key(server, "manage", "default")
    server.http.delete(f"/keys/{revoked['id']}")
    keys = [
        *((key, "nothing") for key in (None, str(uuid.uuid4()), revoked["key"])),
        *((make_key(server, role, "default")["key"], role) for role in ("identify", "manage")),
        (server.key, "owner"),
    ]
    ranks = list(NEEDS)
    for key, role in keys:
        client = server.client(key)
        for need, group in NEEDS.items():
            for method, template in map(str.split, group):
                path = template.replace("{api_key}", key or str(uuid.uuid4()))
                answer = client.request(method, re.sub(r"{.*?}", "x", path))
                expected = ranks.index(role) < ranks.index(need)
                assert is_turned_away(answer) == expected, (role, method, template)
                assert answer.status_code < 500


def test_a_gallery_key_stays_in_its_gallery(server, gallery, tenant):
    assert tenant.get("/me").json()["gallery"] == gallery
    assert [each["name"] for each in tenant.get("/galleries").json()["galleries"]] == [gallery]
    assert tenant.get("/people", params={"gallery": gallery}).status_code == 200
    paths = server.http.get("/openapi.json").json()["paths"]
    scoped = [
        (method, re.sub(r"{.*?}", "x", path))
        for path, operations in paths.items()
        for method, operation in operations.items()
        if any(option["name"] == "gallery" for option in operation.get("parameters", []))
    ]
    assert len(scoped) == 21
    for method, path in scoped:
        for other in ("default", "absent", ""):
            assert tenant.request(method, path, params={"gallery": other}).status_code == 403


def test_an_identify_key_sees_no_name_but_the_matched_one(kiosk):
    [known] = identify(kiosk, ADA, top=10).json()["faces"]
    assert known["candidates"] == [{"label": "Ada", "score": known["score"]}]
    answers = [
        identify(kiosk, STRANGER, top=10),
        kiosk.post("/verify", files={"image": STRANGER, "label": SECRET.encode()}),
        kiosk.post("/verify", files={"image": STRANGER, "label": SECRET.lower().encode()}),
        kiosk.post(f"{R}/recognize?prediction_count=10", files={"file": STRANGER}),
        kiosk.post(f"{R}/recognize?prediction_count=10", files={"file": ADA}),
    ]
    assert [answer.status_code for answer in answers] == [200] * 5
    assert not any(SECRET in answer.text for answer in answers)
    assert answers[3].json()["result"][0]["subjects"] == [{"subject": "unknown", "similarity": 0}]


def test_keys_are_stored_hashed_and_outlive_a_restart_but_not_their_gallery(serve):
    server = serve()
    server.http.put("/galleries/shop")
    made = make_key(server, "manage", "shop")
    key = made.pop("key")
    assert str(uuid.UUID(key)) == key
    server.restart()
    assert server.http.get("/keys").json() == {"keys": [made]}
    bearer = {"Authorization": f"Bearer {key}"}
    assert server.client().get("/me", headers=bearer).json() == made
    files = [path for path in server.data.rglob("*") if path.is_file()]
    assert not any(key.encode() in path.read_bytes() for path in files)

    server.http.delete("/galleries/shop")
    assert make_key(server, "manage", "shop")["code"] == "gallery_not_found"
    server.http.put("/galleries/shop")
    assert server.client(key).get("/people").status_code == 401


@pytest.mark.parametrize("route", ["POST /enroll", "PATCH /people/a", "POST /restore"])
def test_the_key_is_checked_before_the_body_is_read(server, route):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        head = f"{route} HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 999\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 401")
