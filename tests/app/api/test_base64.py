"""Photos as base64, in JSON and wherever else clients put it."""

import asyncio
import base64
import json

import pytest

from app.api.uploads.json_form import JsonForm
from tests.faces import encode, photo

ADA = encode(photo(1, 1))
TEXT = base64.b64encode(ADA).decode()
SPELLINGS = [
    TEXT,
    f"data:image/jpeg;base64,{TEXT}",
    base64.encodebytes(ADA).decode().replace("\n", "\r\n"),
    base64.urlsafe_b64encode(ADA).decode().rstrip("="),
]


def test_every_spelling_is_the_same_file(tenant):
    body = {"images": SPELLINGS, "label": 1042, "metadata": {"name": "Ada"}}
    enrolled = tenant.post("/enroll", json=body).json()["enrolled"]
    assert [each["duplicate"] for each in enrolled] == [False, True, True, True]
    assert enrolled[2]["filename"] == "images[2]"
    for sent in [
        {"json": {"image": TEXT}},
        {"content": json.dumps({"image": TEXT})},
        {"content": SPELLINGS[2]},
        {"content": ADA, "headers": {"content-type": "application/json"}},
        {"files": {"image": (None, SPELLINGS[1])}},
    ]:
        [face] = tenant.post("/identify", **sent).json()["faces"]
        assert (face["label"], face["metadata"]) == ("1042", {"name": "Ada"})


@pytest.mark.parametrize("size", [1, 3, 7, 1000])
def test_a_body_may_be_split_anywhere(size):
    metadata = {"a": ['"}], \\', {"é": None}]}
    body = {"label": ["Zoë 😀"], "other": None, "metadata": metadata, "image": SPELLINGS[2]}
    sent = json.dumps(body, indent=1).replace("/", "\\/").replace("+", "\\u002B").encode()

    async def chunks():
        for start in range(0, len(sent), size):
            yield sent[start : start + size]

    async def read():
        return [part.data async for part in JsonForm(chunks(), 10**6, 1000, lambda _: None).parts()]

    label, found, image = asyncio.run(read())
    assert (label.decode(), json.loads(found), image) == ("Zoë 😀", metadata, ADA)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"image": "photos/ada.jpg"}', "`image` is not valid base64"),
        ('{"image": {"data": 1}}', "must be a text in base64"),
        ('{"image": "AAAA', "cut short"),
        ('{"image": "AAAA",}', "not valid JSON"),
        ('{"image": "AAAA"} {}', "not valid JSON"),
        ('{"photo": "AAAA"}', "`image`"),
        ("image=%2F9j%2F4AAQ", "URL-encoded"),
    ],
)
def test_a_mistake_is_named(tenant, body, cause):
    answer = tenant.post("/detect", content=body)
    assert answer.is_client_error
    assert cause in answer.json()["message"]


@pytest.mark.forked_servers
def test_limits_count_the_file_and_not_its_base64(serve):
    client = serve(max_file_mb=3, max_buffered_mb=4).http
    fits, too_large = (base64.b64encode(ADA.ljust(n)).decode() for n in (2_990_000, 3_200_000))
    assert client.post("/detect", json={"image": fits}).status_code == 200
    error = client.post("/verify", json={"image": TEXT, "other": too_large}).json()
    assert (error["code"], error["photo"]) == ("too_large", "other")
    larger_than_memory = {"label": ["Ada"] * 3, "images": [fits] * 3}
    assert client.post("/enroll", json=larger_than_memory).status_code == 201
