"""Liveness as an option and as a key's property, on every route that takes a photo."""

import json

import pytest

from model.engines import EngineConfig
from model.options import CPU
from tests.engines import models
from tests.faces import encode, held_up, portrait
from tests.server import Server, enrol, facecca, identify

LIVE, PRINT = encode(portrait("hopper")), encode(held_up("hopper"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    data = tmp_path_factory.mktemp("liveness") / "data"
    with Server(data, engine="deep", models=models(), forked=True) as server:
        server.enrol("Grace", LIVE, liveness=True).raise_for_status()
        yield server


def strict_key(server, role):
    made = server.http.post("/keys", json={"role": role, "liveness": True})
    return server.client(made.raise_for_status().json()["key"])


def test_a_print_is_named_only_without_the_check(server):
    [unchecked] = server.identify(PRINT).json()["faces"]
    assert (unchecked["label"], unchecked["live"]) == ("Grace", None)
    assert unchecked["quality"] > 0.9

    [face] = server.identify(PRINT, liveness=True).json()["faces"]
    told = [face[field] for field in ("label", "reason", "score", "candidates", "metadata")]
    assert told == [None, "spoof", 0, [], None]
    [live] = server.identify(LIVE, liveness=True).json()["faces"]
    assert (live["label"], face["live"] < 0.5 < live["live"]) == ("Grace", True)
    assert 'outcome="spoof",task="identify"' in server.http.get("/metrics").text


def test_a_key_gets_the_check_whatever_it_sends(server):
    door = strict_key(server, "identify")
    assert door.get("/me").json()["liveness"]
    assert server.http.get("/keys").json()["keys"][-1]["liveness"]
    assert not server.http.get("/me").json()["liveness"]
    for options, reason in ({"liveness": False}, "spoof"), ({"detect": False}, "cropped"):
        [face] = identify(door, PRINT, **options).json()["faces"]
        assert (face["label"], face["reason"]) == (None, reason)
    assert door.post("/detect", content=PRINT).json()["faces"][0]["reason"] == "spoof"


@pytest.mark.parametrize("role", ["identify", "manage"])
def test_verify_checks_the_image_and_not_the_id_card(server, role):
    door = strict_key(server, role)

    def verify(image, data=None, **files):
        answer = door.post("/verify", data=data, files={"image": image, **files}).json()
        return answer["match"], answer["reason"], answer["score"] > 0, answer["live"] > 0.5

    passes, fails = (True, None, True, True), (False, "spoof", False, False)
    assert verify(LIVE, other=PRINT) == verify(LIVE, {"label": "Grace"}) == passes
    assert verify(PRINT, other=LIVE) == verify(PRINT, {"label": "Grace"}) == fails
    assert 'outcome="spoof",task="verify"' in server.http.get("/metrics").text


def test_a_key_gets_the_check_on_a_clip_too(server):
    door = strict_key(server, "identify")
    for frame, verdict in (LIVE, ("Grace", None)), (PRINT, (None, "spoof")):
        [visit] = door.post("/visits", files=[("images", frame)] * 8).json()["visits"]
        assert (visit["label"], visit["reason"]) == verdict


def test_a_print_is_not_enrolled(server):
    refused = enrol(strict_key(server, "manage"), "Eve", PRINT)
    assert (refused.status_code, refused.json()["code"]) == (422, "spoof")
    assert "face the camera" in refused.json()["message"]
    assert server.http.get("/people/Eve").status_code == 404


def test_compreface_gives_a_print_no_subject(server):
    door, api = strict_key(server, "manage"), "/api/v1/recognition"

    def result(path, **files):
        return door.post(path, files=files).raise_for_status().json()["result"][0]

    assert result(f"{api}/recognize", file=LIVE)["subjects"][0]["subject"] == "Grace"
    nobody = {"subject": "unknown", "similarity": 0}
    assert result(f"{api}/recognize", file=PRINT)["subjects"] == [nobody]
    example = door.get(f"{api}/faces").json()["faces"][0]["image_id"]
    assert result(f"{api}/faces/{example}/verify", file=PRINT).items() >= nobody.items()
    for source, target, similarity in (LIVE, PRINT, 0), (PRINT, LIVE, 0), (LIVE, LIVE, 1):
        compared = result("/api/v1/verification/verify", source_image=source, target_image=target)
        assert round(compared["face_matches"][0]["similarity"]) == similarity
    added = door.post(f"{api}/faces?subject=Eve", files={"file": PRINT})
    assert (added.status_code, added.json()["code"]) == (400, 28)
    ignored = server.http.post(f"{api}/recognize?liveness=true", files={"file": PRINT})
    assert (ignored.status_code, ignored.json()["code"]) == (400, 26)


def test_the_commands_ask_for_it(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (file := tmp_path / "print.jpg").write_bytes(PRINT)

    def run(*command):
        return facecca(*command, "--liveness", url=server.url, api_key=server.key, forked=True)

    assert "nobody (spoof)" in run("identify", file).stdout
    [rejected] = json.loads(run("enroll", file, "--label", "Eve", "--json").stdout)["rejected"]
    assert rejected["code"] == "spoof"


@pytest.mark.forked_servers
def test_without_its_network_only_liveness_fails(serve, tmp_path):
    for download in EngineConfig("deep", tmp_path, None, CPU).downloads:
        (tmp_path / download.name).symlink_to(models() / download.name)
    server = serve(engine="deep", models=tmp_path)
    assert "every liveness check fails" in server.http.get("/health").json()["notice"]
    server.enrol("Grace", LIVE).raise_for_status()
    assert server.identify(LIVE).json()["faces"][0]["label"] == "Grace"
    [face] = server.identify(LIVE, liveness=True).json()["faces"]
    assert (face["label"], face["reason"], face["live"]) == (None, "liveness_unavailable", None)
