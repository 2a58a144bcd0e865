import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.faces import encode, photo
from tests.server import facecca


@pytest.fixture(autouse=True)
def own_journal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def run(server, gallery):
    """Runs a client command on a new gallery. With --json, the result has `.json`."""

    def run(*arguments, url=server.url):
        done = facecca(*arguments, "--gallery", gallery, url=url, api_key=server.key, forked=True)
        assert "Traceback" not in done.stderr
        done.json = json.loads(done.stdout) if "--json" in arguments else None
        return done

    return run


@pytest.fixture
def labels(server, gallery):
    """Tells how many faces each person of that gallery has."""
    return lambda: {
        person["label"]: person["faces"]
        for person in server.http.get("/people", params={"gallery": gallery}).json()["people"]
    }


@pytest.fixture
def save(tmp_path):
    """Writes bytes, or the portrait (person, number), to a path under tmp_path."""

    def save(name, *content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content[0] if len(content) == 1 else encode(photo(*content)))
        return file

    return save


@pytest.fixture
def proxy(server):
    """Starts a proxy to the server, and gives its address.

    `meddle(path, body)` may return (status, headers, body) to answer in the server's place.
    """

    def start(meddle):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                if not (answer := meddle(self.path, body)):
                    real = server.http.request(
                        self.command, self.path, content=body, headers=dict(self.headers)
                    )
                    answer = real.status_code, {}, real.content
                status, headers, body = answer
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        listener = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        stack.callback(listener.shutdown)
        return f"http://127.0.0.1:{listener.server_port}"

    with ExitStack() as stack:
        yield start
