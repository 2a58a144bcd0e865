"""Under /api/v1, each of the native API's options is honoured or refused."""

import base64

import pytest

from app.api import inputs
from tests.faces import encode, photo
from tests.server import enrol

pytestmark = pytest.mark.forked_servers

ADA = encode(photo(1, 1))
R = "/api/v1/recognition"


def outcome(answer):
    return answer.status_code, answer.json().get("code")


@pytest.fixture(scope="module")
def native_names(server):
    """Read from the API itself, so that a new option cannot be forgotten."""
    paths = server.http.get("/openapi.json").json()["paths"]
    parameters = [
        p for path in paths.values() for o in path.values() for p in o.get("parameters", [])
    ]
    names = {parameter["name"] for parameter in parameters if parameter["in"] == "query"}
    for body in inputs.EnrolForm, inputs.VerifyForm, inputs.PersonChange:
        names.update(body.model_fields)
    return sorted(names - {"limit"})  # CompreFace has that one too


def test_the_query_chooses_the_gallery_as_far_as_the_key_allows(serve):
    server = serve(engine="paper")
    server.http.put("/galleries/dev")
    key = server.http.post("/keys", json={"role": "manage", "gallery": "dev"}).json()["key"]
    owner, tenant = server.http, server.client(key)

    def add(client, query):
        return outcome(client.post(f"{R}/faces?{query}", files={"file": ADA}))

    assert add(owner, "subject=Ada&gallery=dev") == (201, None)
    assert add(tenant, "subject=Bob&gallery=dev") == (201, None)
    assert add(tenant, "subject=Cy&gallery=default") == (405, 32)
    assert add(owner, "subject=Cy&gallery=absent") == (404, 0)
    assert add(owner, "subject=Cy&gallery=") == (404, 0)
    assert add(owner, "subject=Cy&gallery=dev&gallery=default") == (400, 26)
    assert outcome(owner.delete(f"{R}/faces?subject=Ada&gallery=absent")) == (404, 0)
    assert owner.get(f"{R}/subjects?gallery=dev").json() == {"subjects": ["Ada", "Bob"]}
    assert owner.get(f"{R}/subjects").json() == {"subjects": []}
    detected = owner.post("/api/v1/detection/detect?gallery=dev", files={"file": ADA})
    assert outcome(detected) == (400, 26)


def test_any_other_use_of_a_native_option_is_refused_and_changes_nothing(tenant, native_names):
    enrol(tenant, "Ada", ADA)
    before, text = tenant.get("/people").json(), base64.b64encode(ADA).decode()
    assert {"gallery", "false_match_rate", "min_face", "detect", "face", "top"} < set(native_names)
    for name in native_names:
        option = {name: "1"}
        requests = [
            ("POST", "/faces?subject=Bob", {"files": {"file": ADA}, "data": option}),
            ("POST", "/recognize", {"json": {"file": text, **option}}),
            ("POST", "/subjects", {"json": {"subject": "Bob", **option}}),
            ("PUT", "/subjects/Ada", {"json": {"subject": "Bob", **option}}),
            ("DELETE", "/subjects/Ada", {"json": option}),
            ("DELETE", "/faces?subject=Ada", {"data": option}),
            ("DELETE", "/faces?subject=Ada", {"files": {name: (None, "1")}}),
            ("GET", "/faces", {"json": option}),
        ]
        if name != "gallery":
            requests.append(("POST", f"/recognize?{name}=1", {"files": {"file": ADA}}))
            requests.append(("DELETE", f"/subjects/Ada?{name}=1", {}))
        for method, path, request in requests:
            answer = tenant.request(method, R + path, **request)
            assert outcome(answer) == (400, 26), (name, method, path)
            assert f"`{name}`" in answer.json()["message"]
    assert tenant.get("/people").json() == before


@pytest.mark.parametrize("body", [b"", b"{}", b"null", b"\xff not JSON", b'{"whatever": 1}'])
def test_a_body_that_holds_none_of_them_is_still_ignored(tenant, body):
    headers = {"content-type": "application/json"}
    answer = tenant.request("GET", f"{R}/subjects?&sort=id", content=body, headers=headers)
    assert answer.json() == {"subjects": []}
