import json
import logging
import re
import shutil
import ssl
import subprocess
import sys
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.api.monitoring.logs import JsonLines
from app.settings import Settings
from tests import postgres
from tests.faces import encode, photo
from tests.server import FACECCA
from tests.streams import stream

pytestmark = pytest.mark.forked_servers

ADA, STRANGER = encode(photo(1, 1)), encode(photo(22, 1))
DOCS = Path(__file__).parents[3] / "docs"


def patched(code):
    """`facecca serve`, after some code has run in its process."""
    return [sys.executable, "-c", f"{code}; from app.cli.main import cli; cli()", "serve"]


def test_every_setting_is_documented_and_no_other():
    rows = re.findall(r"^\| `FACECCA_(\w+)`", (DOCS / "operations.md").read_text(), re.MULTILINE)
    assert sorted(rows) == sorted(name.upper() for name in Settings.model_fields)


def test_every_route_is_documented(server):
    manual = (DOCS / "api.md").read_text()
    for path, operations in server.client().get("/openapi.json").json()["paths"].items():
        for method in operations:
            assert f"`{method.upper()} {path}`" in manual


def test_metrics_count_outcomes_stages_and_sizes(serve):
    server = serve()
    server.enrol("Ada", ADA, b"no image")
    timing = server.identify(ADA).headers["server-timing"]
    assert {"queue", "find", "match", "total"} <= set(re.findall(r"(\w+);dur=[\d.]+", timing))
    server.identify(STRANGER)
    server.http.get("/people/Ada")
    for method in "FOO", "BAR":
        server.client().request(method, "/health")
    text = server.http.get("/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["facecca_requests_total", "POST", "/identify", "200"] == 2
    assert samples["facecca_requests_total", "other", "/health", "405"] == 2
    assert samples["facecca_faces_total", "match", "identify"] == 1
    assert samples["facecca_faces_total", "unknown", "identify"] == 1
    assert samples["facecca_faces_total", "bad_image", "enrol"] == 1
    assert samples["facecca_stage_seconds_count", "retrain"] == 1
    assert samples["facecca_gallery_people", "default"] == 1
    assert "Ada" not in text


def test_logs_are_json_with_request_ids_and_no_names_or_keys(serve):
    server = serve(api_key=None)
    face_id = server.enrol("Lovelace", ADA).json()["enrolled"][0]["face_id"]
    ours = server.identify(ADA).headers["x-request-id"]
    server.http.get("/people/Lovelace", headers={"x-request-id": "from-the-proxy"})
    for path in ("/people/lovelace", "/people?search=Lovelace", "/Lovelace", "/console/Lovelace"):
        server.http.get(path)
    server.http.get(f"/api/v1/static/{server.key}/images/{face_id}")
    server.http.post("/identify", files={"Lovelace": ("Lovelace.jpg", b"x")})
    server.stop()

    lines = {line.get("request_id"): line for line in map(json.loads, server.log.splitlines())}
    assert (lines[ours]["route"], lines[ours]["status"]) == ("/identify", 200)
    assert lines["from-the-proxy"]["route"] == "/people/{label}"
    assert "lovelace" not in server.log.lower()
    assert server.key not in server.log


def test_a_logged_exception_gives_its_place_but_not_its_text():
    try:
        {}["Love" + "lace"]
    except KeyError:
        record = logging.makeLogRecord({"levelname": "ERROR", "exc_info": sys.exc_info()})
    line = JsonLines().format(record)
    assert json.loads(line)["exception"] == "KeyError"
    assert "test_operations.py" in line
    assert "Lovelace" not in line


def test_a_bug_is_a_500_in_the_usual_shape(serve):
    server = serve(command=patched("from app.service.gallery import Gallery; del Gallery.person"))
    answer = server.http.get("/people/Ada")
    assert (answer.status_code, answer.json()["code"]) == (500, "internal_error")
    [bug] = [line for line in server.log.splitlines() if '"event": "bug"' in line]
    assert answer.headers["x-request-id"] in bug
    assert server.http.get("/people").status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_refuses_changes_while_large_probes_go_on(serve):
    """With no room for any file, a probe that was spooled to disk would fail as well."""
    server = serve(log_level="error")
    server.enrol("Ada", ADA)
    archive = server.http.get("/backup").content
    server.stop()
    server.command = ["prlimit", "--fsize=4096", FACECCA, "serve"]
    server.start()
    for answer in (server.enrol("Grace", STRANGER), server.http.post("/restore", content=archive)):
        assert (answer.status_code, answer.json()["code"]) == (507, "disk_failure")
    assert server.identify(ADA + bytes(5_000_000)).json()["faces"][0]["label"] == "Ada"
    assert server.http.get("/people").json()["total"] == 1


def test_replicas_share_keys_and_are_alive_but_not_ready_without_their_database(serve):
    with postgres.cluster() as database:
        url = database.new_database()
        one, other = serve(database_url=url, forked=False), serve(database_url=url)
        made = one.http.post("/keys", json={"role": "manage", "name": "a\0b"}).json()
        tenant = other.client(made["key"])
        assert tenant.post("/restore", content=one.http.get("/backup").content).status_code == 200
        assert one.http.get("/people?gallery=%00").status_code == 404
        assert one.http.delete("/galleries/%00").status_code == 404
        assert not one.data.exists()

        database.stop()
        for answer in (other.client().get("/health"), other.identify(ADA), tenant.get("/me")):
            assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
        assert other.client().get("/health/live").status_code == 200
        assert "facecca_requests_total" in other.http.get("/metrics").text

        database.start()
        deadline = time.monotonic() + 30
        while not all(each.http.get("/health").is_success for each in (one, other)):
            assert time.monotonic() < deadline
        assert tenant.get("/me").status_code == 200
        one.http.delete(f"/keys/{made['id']}")
        assert tenant.get("/me").status_code == 401


def test_the_docs_page_loads_nothing_from_elsewhere(server):
    anyone = server.client()
    page = anyone.get("/docs").text
    assert not re.search(r"https?://", page)
    links = re.findall(r'(?:src|href)="(.*?)"', page)
    assert [anyone.get(link).status_code for link in links] == [200] * 3


def test_the_consoles_files_and_no_others_are_open_under_a_strict_policy(serve, tmp_path):
    (static := tmp_path / "static").mkdir()
    (static / "index.html").write_text("<p>page")
    (static / "main.js").write_text("let script")
    moved = f"from app.api.routes import console; console.FOLDER = '{static}'"
    server = serve(api_key=None, command=patched(moved))
    anyone = server.client()
    page, script = anyone.get("/"), anyone.get("/console/main.js")
    assert (page.text, script.text) == ("<p>page", "let script")
    assert script.headers["content-type"].startswith("text/javascript")
    assert page.headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in page.headers["content-security-policy"]
    for path in ("%2e%2e/data/owner.key", server.data / "owner.key", "a%00b", "x" * 5000):
        assert anyone.get(f"/console/{path}").json()["code"] == "not_found"


def test_other_origins_are_let_in_only_if_listed(server, serve):
    def allowed(target, origin):
        asks = {"access-control-request-method": "DELETE", "origin": origin}
        asks["access-control-request-headers"] = "x-api-key"
        answer = target.client().options("/people/a", headers=asks)
        return answer.headers.get("access-control-allow-origin") == origin

    listing = serve(cors_origins="https://a.example, https://b.example/")
    assert allowed(listing, "https://b.example")
    assert not allowed(listing, "https://c.example")
    assert not allowed(server, "https://b.example")
    refused = listing.client().get("/people", headers={"origin": "https://a.example"})
    assert refused.headers["access-control-allow-origin"] == "https://a.example"


def test_behind_a_proxy_links_carry_the_root_path(serve):
    server = serve(root_path="/faces/")
    assert "/faces/openapi.json" in server.http.get("/docs").text
    assert server.http.get("/openapi.json").json()["servers"] == [{"url": "/faces"}]
    assert server.http.get("/static-offline-docs/swagger-ui.css").status_code == 200
    assert server.http.get("/people").status_code == 200


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_tls(serve, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    server = serve(tls_cert=cert, tls_key=key, verify=ssl.create_default_context(cafile=cert))
    assert server.url.startswith("https://")
    with stream(server.http, ssl=server.verify) as camera:
        assert len(camera.ask(ADA)["faces"]) == 1
        assert camera.end()[1] == 1000
    assert len(server.identify(ADA).json()["faces"]) == 1
