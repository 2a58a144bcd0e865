"""The parts of the protocol that the SDK never uses."""

import base64
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.compreface.similarity import similarity
from tests.faces import encode, group, orl, photo

pytestmark = pytest.mark.forked_servers

ADA = encode(photo(1, 1))
R = "/api/v1/recognition"


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(0, 1), st.floats(0, 1), st.floats(0.01, 1))
def test_similarity_keeps_order_and_leaves_the_clients_gap_empty(one, other, threshold):
    low, high = sorted([one, other])
    assert 0 <= similarity(low, threshold, False) <= similarity(high, threshold, False) < 0.4
    assert 0.6 <= similarity(low, threshold, True) <= similarity(high, threshold, True) <= 1


@pytest.mark.parametrize(
    "text",
    [
        base64.b64encode(ADA).decode(),
        base64.encodebytes(ADA).decode(),
        f"data:image/jpeg;base64,{base64.b64encode(ADA).decode()}",
    ],
    ids=["plain", "lines", "data URL"],
)
def test_base64_gives_the_same_answer_as_a_form(tenant, text):
    assert tenant.post(f"{R}/faces?subject=Ada", json={"file": text}).status_code == 201
    answer = tenant.post(f"{R}/recognize?&limit=&whatever=1", json={"file": text, "more": 1})
    assert answer.json() == tenant.post(f"{R}/recognize", files={"file": ADA}).json()
    assert answer.json()["result"][0]["subjects"][0]["subject"] == "Ada"


def test_examples_are_paged_downloaded_and_deleted_together(server, tenant):
    added = [
        tenant.post(
            f"{R}/faces",
            files={"file": encode(orl(number, 1))},
            data={"subject": subject, "detect_faces": "False"},
        ).json()
        for number, subject in enumerate(["Ada", "Ada", "Grace"], start=1)
    ]
    assert tenant.get(f"{R}/faces?page=1&size=2").json() == {
        "faces": added[2:],
        "page_number": 1,
        "page_size": 2,
        "total_pages": 2,
        "total_elements": 3,
    }
    assert tenant.get(f"{R}/faces?subject=ada").json()["faces"] == added[:2]

    image_id = added[2]["image_id"]
    static = f"/api/v1/static/{tenant.headers['x-api-key']}/images/{image_id}"
    image = tenant.get(f"{R}/faces/{image_id}/img").content
    assert image.startswith(b"\xff\xd8")
    assert server.client().get(static).content == image

    assert tenant.post(f"{R}/faces/delete", json=[image_id, "absent"]).json() == added[2:]
    assert tenant.get(f"{R}/subjects/").json() == {"subjects": ["Ada", "Grace"]}


def test_the_owner_may_allow_deleting_everybody(serve):
    server = serve(compreface_delete_all=True)
    server.enrol("Ada", ADA)
    assert server.http.delete(f"{R}/subjects").json() == {"deleted": 1}
    assert server.http.get("/people").json()["total"] == 0


FILE = {"files": {"file": ADA}}


@pytest.mark.parametrize(
    ("route", "request_", "status", "code"),
    [
        ("POST /recognize", {**FILE, "headers": {"x-api-key": ""}}, 400, 20),
        ("POST /recognize", {**FILE, "headers": {"x-api-key": "word"}}, 400, 26),
        ("POST /recognize", {**FILE, "headers": {"x-api-key": str(uuid.UUID(int=7))}}, 404, 10),
        ("POST /recognize?limit=-1", FILE, 400, 26),
        ("POST /recognize?prediction_count=0", FILE, 400, 26),
        ("POST /recognize?det_prob_threshold=1", FILE, 400, 28),
        ("POST /recognize", {"files": {"file": b"no image"}}, 400, 28),
        ("POST /recognize", {"files": {"image": ADA}}, 400, 34),
        ("POST /recognize", {"json": {"file": "not base64!"}}, 400, 21),
        ("POST /recognize", {"json": {"file": "ë"}}, 400, 21),
        ("POST /recognize", {"json": {}}, 400, 5),
        ("POST /recognize", {}, 400, 0),
        ("POST /faces", FILE, 400, 33),
        ("POST /faces?subject=", FILE, 400, 26),
        ("POST /faces?subject=a", {"files": {"file": encode(group([(1, 1), (5, 1)]))}}, 400, 31),
        ("POST /faces/absent/verify", FILE, 404, 44),
        ("POST /faces/delete", {"json": {"ids": []}}, 400, 26),
        ("DELETE /faces", {}, 400, 26),
        ("POST /subjects", {"json": {"subject": " "}}, 400, 5),
        ("PATCH /subjects", {}, 404, 0),
        ("POST /embeddings/recognize", {"json": {"embeddings": [[1]]}}, 404, 0),
    ],
)
def test_errors_have_comprefaces_statuses_and_codes(tenant, route, request_, status, code):
    method, path = route.split()
    answer = tenant.request(method, R + path, **request_)
    assert (answer.status_code, answer.json()["code"]) == (status, code)
    assert set(answer.json()) == {"message", "code"}


def test_an_example_that_is_past_a_limit_gets_413(serve):
    client = serve(max_megapixels=1, max_faces_per_person=1).http

    def add(image):
        answer = client.post(f"{R}/faces?subject=Ada", files={"file": image})
        return answer.status_code, answer.json().get("code")

    assert add(encode(photo(1, 1).resize((1050, 1200)))) == (413, 0)
    assert add(ADA) == (201, None)
    assert add(encode(photo(1, 2))) == (413, 0)


def test_the_size_limit_counts_each_file_and_not_its_base64(serve):
    post = serve(max_file_mb=1).http.post
    fits, too_large = (base64.encodebytes(ADA.ljust(n)).decode() for n in (2**20, 2**20 + 1))
    assert post(f"{R}/recognize", json={"file": fits}).status_code == 200
    pair = {"source_image": fits, "target_image": fits}
    assert post("/api/v1/verification/verify", json=pair).status_code == 200
    for text in too_large, too_large * 2:
        refused = post(f"{R}/recognize", json={"file": text})
        assert (refused.status_code, refused.json()["code"]) == (413, 0)
