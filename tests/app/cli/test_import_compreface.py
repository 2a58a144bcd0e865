import uuid

import pytest
from PIL import Image

from app.cli.client.addresses import server_url
from app.cli.client.remote import Remote
from app.cli.commands import import_compreface
from tests.faces import encode, photo
from tests.server import enrol


@pytest.fixture
def source(server):
    """The key of another gallery, which our compatible routes serve as CompreFace would."""
    name = uuid.uuid4().hex
    server.http.put(f"/galleries/{name}")
    key = server.http.post("/keys", json={"role": "manage", "gallery": name}).json()["key"]
    portraits = (encode(photo(*each)) for each in [(1, 1), (1, 3), (2, 1), (5, 1)])
    faces = enrol(server.client(key), ["Ada", "Ada", "김 & Co", "Lost"], *portraits).json()
    server.client(key).post("/api/v1/recognition/subjects", json={"subject": "Empty"})
    yield key, faces["enrolled"][-1]["face_id"]
    server.http.delete(f"/galleries/{name}")


def test_people_move_over_and_those_without_a_photo_are_named(source, run, labels, proxy):
    (key, lost), asked = source, []
    url = proxy(lambda path, _: asked.append(path) or (lost in path and (200, {}, b"")))
    command = "import-compreface", url, "--compreface-key", key, "--json"

    for options, after in [(["--dry-run"], {}), ([], {"Ada": 2, "김 & Co": 1})]:
        done = run(*command, *options)
        assert (done.returncode, len(done.json["enrolled"])) == (3, 3)
        assert done.json["without_photo"] == ["Empty", "Lost"]
        assert [each["code"] for each in done.json["rejected"]] == ["no_image"]
        assert labels() == after

    asked.clear()
    assert len(run(*command).json["already_enrolled"]) == 3
    assert sum(path.endswith("/img") for path in asked) == 1


def test_a_dry_run_foresees_a_photo_with_no_face(source, run, proxy):
    wall = encode(Image.new("RGB", (200, 200)))
    url = proxy(lambda path, _: source[1] in path and (200, {}, wall))
    told = run("import-compreface", url, "--compreface-key", source[0], "--dry-run").stdout
    assert f"Not enrolled: Lost/{source[1]}: No face was found." in told
    assert "Would enrol 3 photos of 2 people." in told


def test_every_page_is_read_in_one_order(source, proxy, monkeypatch):
    asked = []
    monkeypatch.setattr(import_compreface, "PAGE_SIZE", 3)
    remote = Remote(server_url(proxy(lambda path, _: asked.append(path))), source[0])
    _, examples = import_compreface._listing(remote)
    remote.close()
    assert sorted(examples.values()) == ["Ada", "Ada", "Lost", "김 & Co"]
    assert ["sort=id" in path for path in asked if "/faces?" in path] == [True, True]


def test_a_wrong_key_or_address_is_told_as_comprefaces(server, run, proxy):
    done = run("import-compreface", server.url, "--compreface-key", uuid.uuid4())
    assert (done.returncode, done.stderr.startswith("facecca: CompreFace refused")) == (5, True)
    page = proxy(lambda *_: (200, {}, b"<html>"))
    assert "not JSON" in run("import-compreface", page, "--compreface-key", "any").stderr
