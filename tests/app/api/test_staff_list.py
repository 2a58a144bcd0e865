"""Metadata comes with an enrolment, and is listed a page at a time."""

import pytest

from tests.faces import encode, photo

ADA, GRACE = encode(photo(1, 1)), encode(photo(5, 1))


def enrol(client, labels, images, metadata):
    files = [("images", image) for image in images]
    return client.post("/enroll", data={"label": labels, "metadata": metadata}, files=files)


def listed(client, **options):
    people = client.get("/people", params=options).json()["people"]
    return {person["label"]: person["metadata"] for person in people}


def test_metadata_is_merged_into_those_with_a_usable_photo(tenant):
    each = ['{"name": "Ada", "floor": 1}', "", '{"name": "Nobody"}']
    first = enrol(tenant, ["1", "2", "3"], [ADA, GRACE, b"no image"], each)
    assert first.json()["model"]["version"] == 1
    assert listed(tenant) == {"1": {"name": "Ada", "floor": 1}, "2": {}}
    for _ in range(2):  # the second time changes nothing
        again = enrol(tenant, ["1", "2"], [ADA, GRACE], '{"floor": 2}')
        assert again.json()["model"]["version"] == 2
    assert enrol(tenant, "1", [b"no image"], '{"floor": 9}').status_code == 422
    assert listed(tenant, search="ada") == {"1": {"name": "Ada", "floor": 2}}


@pytest.mark.parametrize(
    ("metadata", "code"),
    [
        ("[1]", "bad_metadata"),
        ("floor=1", "bad_metadata"),
        (["{}", "{}"], "invalid_request"),
        (f'{{"more": "{"x" * 9000}"}}', "metadata_too_large"),
    ],
    ids=["array", "text", "two", "too large when merged"],
)
def test_bad_metadata_changes_nothing(tenant, metadata, code):
    enrol(tenant, "1", [ADA], f'{{"notes": "{"x" * 9000}"}}').raise_for_status()
    assert enrol(tenant, "1", [GRACE], metadata).json()["code"] == code
    assert tenant.get("/model").json()["version"] == 1


def test_a_cursor_skips_nobody_when_people_come_and_go(tenant):
    def add(label):
        tenant.post("/api/v1/recognition/subjects", json={"subject": label}).raise_for_status()

    for label in "Bo", "Emile", "Émile", "Zoe":
        add(label)
    cursor = tenant.get("/people?limit=2").json()["next_cursor"]
    tenant.delete("/people/Bo")
    tenant.delete("/people/Emile")
    add("Al")
    assert list(listed(tenant, cursor=cursor)) == ["Émile", "Zoe"]
    assert (
        tenant.get("/people", params={"cursor": cursor, "limit": 2}).json()["next_cursor"] is None
    )
    assert "next_cursor" in tenant.get("/people?cursor=!").json()["message"]
