import io
import unicodedata
from urllib.parse import quote

import pytest
from PIL import Image

from tests.faces import encode, orl, photo
from tests.server import enrol, identify

ADA, GRACE = encode(photo(1, 1)), encode(photo(5, 1))


def named(client, image, **options):
    return identify(client, image, **options).json()["faces"][0]["label"]


def listed(client, **options):
    people = client.get("/people", params=options).json()["people"]
    return {person["label"]: person["faces"] for person in people}


@pytest.mark.parametrize(
    "label",
    [
        "[test]",
        "50%",
        "%2F",
        "A&B",
        "?",
        "#1",
        "a+b c",
        "unknown",
        "null",
        "김민준",
        'a"b\\',
        "Zoë",
    ],
)
def test_an_awkward_name_makes_a_full_round_trip(tenant, label):
    path = f"/people/{quote(unicodedata.normalize('NFD', label), safe='')}"
    assert enrol(tenant, label, ADA).status_code == 201
    assert named(tenant, ADA) == tenant.get(path).json()["label"] == label
    assert listed(tenant, search=label) == {label: 1}
    assert tenant.delete(path).status_code == 204
    assert listed(tenant) == {}


def test_a_path_never_reaches_somebody_else(tenant):
    enrol(tenant, "Alice", ADA)
    assert tenant.delete("/people/Alice%2F").status_code == 404
    other_case = tenant.delete("/people/alice")
    assert other_case.status_code == 404
    assert "Alice" in other_case.json()["message"]
    assert enrol(tenant, "ALICE", GRACE).status_code == 409
    assert listed(tenant) == {"Alice": 1}


def test_people_are_paged_and_searched(tenant):
    names = ["Ada", "Adam", "Bob", "Nadal"]
    enrol(tenant, names, *(encode(orl(n, 1)) for n in range(1, 5)), detect=False)
    assert list(listed(tenant, offset=1, limit=2)) == ["Adam", "Bob"]
    found = tenant.get("/people", params={"search": "ADA", "limit": 1}).json()
    assert (found["total"], len(found["people"])) == (3, 1)
    thumbnail = tenant.get(f"/faces/{found['people'][0]['face_id']}/image")
    assert thumbnail.headers["content-type"] == "image/jpeg"
    assert thumbnail.headers["cache-control"] == "no-store"
    assert Image.open(io.BytesIO(thumbnail.content)).format == "JPEG"


def test_metadata_comes_back_with_a_match_and_merging_is_asked_for(tenant):
    enrol(tenant, ["Ada", "Grace"], ADA, GRACE)
    tenant.patch("/people/Ada", json={"label": "Ada L", "metadata": {"door": [1]}})
    [face] = identify(tenant, ADA).json()["faces"]
    assert (face["label"], face["metadata"]) == ("Ada L", {"door": [1]})
    assert tenant.patch("/people/Grace", json={"label": "Ada L"}).status_code == 409
    merged = tenant.patch("/people/Grace", json={"label": "Ada L", "merge": True}).json()
    assert len(merged["faces"]) == 2
    assert listed(tenant) == {"Ada L": 2}


def test_a_face_is_moved_and_erased(tenant):
    face_id = enrol(tenant, "Ada", ADA, GRACE).json()["enrolled"][1]["face_id"]
    moved = tenant.patch(f"/faces/{face_id}", json={"label": "Grace"}).json()
    assert (moved["face_id"], moved["label"], named(tenant, GRACE)) == (face_id, "Grace", "Grace")
    assert tenant.delete(f"/faces/{face_id}").status_code == 204
    assert tenant.get(f"/faces/{face_id}/image").json()["code"] == "face_not_found"
    assert listed(tenant) == {"Ada": 1}


def test_galleries_are_separate(server, gallery):
    server.enrol("Ada", ADA, gallery=gallery)
    assert (named(server.http, ADA, gallery=gallery), named(server.http, ADA)) == ("Ada", None)
    again = server.http.put(f"/galleries/{gallery}")
    assert (again.status_code, again.json()["people"]) == (200, 1)
    assert again.json() in server.http.get("/galleries").json()["galleries"]
    assert server.http.put("/galleries/No Spaces").status_code == 422
    assert server.http.delete("/galleries/default").status_code == 409
    assert server.http.delete(f"/galleries/{gallery}").status_code == 204
    assert server.identify(ADA, gallery=gallery).status_code == 404


def test_the_model_reports_on_itself(tenant):
    enrol(tenant, ["Ada", "Twin", "Grace"], ADA, ADA, GRACE)
    model = tenant.get("/model").json()
    assert (model["engine"], model["people"], model["faces"]) == ("classic", 3, 3)
    assert model["threshold"] == identify(tenant, ADA).json()["threshold"]
    assert sum(view["weight"] for view in model["views"]) == pytest.approx(1)
    [twice] = tenant.get("/model/audit").json()["duplicates"]
    assert {twice["label"], twice["other"]} == {"Ada", "Twin"}


def test_a_backup_replaces_a_gallery_only_when_told_to(tenant):
    enrol(tenant, "Ada", ADA)
    archive = tenant.get("/backup").content
    enrol(tenant, "Grace", GRACE)
    assert tenant.post("/restore", content=archive).status_code == 409
    assert tenant.post("/restore?replace=true", content=archive[:-99]).status_code == 422
    assert listed(tenant) == {"Ada": 1, "Grace": 1}
    assert tenant.post("/restore?replace=true", content=archive).json()["people"] == 1
    assert (named(tenant, ADA), named(tenant, GRACE)) == ("Ada", None)


def test_without_create_a_deleted_person_does_not_come_back(tenant):
    face = enrol(tenant, "Ada", ADA).json()["enrolled"][0]["face_id"]
    enrol(tenant, "Grace", GRACE)
    assert enrol(tenant, "Grace", GRACE, create=False).status_code == 201
    tenant.delete("/people/Grace")

    moved = tenant.patch(f"/faces/{face}?create=false", json={"label": "Grace"})
    for answer in moved, enrol(tenant, ["Ada", "Grace"], GRACE, GRACE, create=False):
        assert (answer.status_code, answer.json()["code"]) == (404, "person_not_found")
    assert listed(tenant) == {"Ada": 1}
