"""A real `facecca serve` process on a free loopback port.

with Server(tmp_path / "data", min_face=20) as server:      # any setting, in lower case
    server.enrol("Ada", encode(photo(1, 1)))
    server.restart()
    server.http.get("/people")                               # an httpx client with the key
"""

import os
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.forked import ForkedProcess
from tests.ports import free_port

FACECCA = str(Path(sys.executable).with_name("facecca"))
OWNER_KEY = "00000000-0000-4000-8000-000000000001"
NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # saves each client from loading them all


def environment(**settings):
    """This process's environment with exactly these settings. None leaves one unset."""
    settings = {"offline": 1, "models": os.environ.get("FACECCA_MODELS"), **settings}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FACECCA_")}
    given = {f"FACECCA_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
    return inherited | given


def facecca(*arguments, forked=False, **settings):
    """Run one command to its end. `tests.forked` explains `forked`."""
    command = [FACECCA, *map(str, arguments)]
    env = environment(**settings)
    if not forked:
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    with tempfile.TemporaryDirectory(prefix="facecca-output-") as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = ForkedProcess(command[1:], env, *outputs)
        try:
            status = process.wait(timeout=120)
        finally:
            process.send_signal(signal.SIGKILL)
        return subprocess.CompletedProcess(command, status, *map(Path.read_text, outputs))


class Server:
    def __init__(
        self, data, *, command=(FACECCA, "serve"), forked=False, verify=NO_AUTHORITIES, **settings
    ):
        """`verify` is httpx's, for a server with TLS. `api_key=None` has the server make one."""
        self.data = Path(data)
        self.command = list(command)
        self.forked = forked
        self.verify = verify
        defaults = {"engine": "classic", "api_key": OWNER_KEY, "port": free_port()}
        self.settings = {**defaults, "data": self.data, **settings}
        self.port = self.settings["port"]
        self.url = f"{'https' if 'tls_cert' in settings else 'http'}://127.0.0.1:{self.port}"
        self.process = None
        self._clients = []
        self._log_folder = tempfile.TemporaryDirectory(prefix="facecca-log-")
        self._log = Path(self._log_folder.name) / "log"
        self._log.touch()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def log(self):
        """Everything that the server has printed, over all of its starts."""
        return self._log.read_text()

    def start(self, *, wait=True, **changed_settings):
        self.settings |= changed_settings
        earlier = len(self.log)
        self.process = self._launch(environment(**self.settings))
        if wait:
            deadline = time.monotonic() + 300
            while '"event": "ready"' not in self.log[earlier:]:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{self.log[earlier:]}")
                time.sleep(0.02)
            self.key = self.settings["api_key"] or facecca("key", data=self.data).stdout.strip()
            self.http = self.client(self.key)
        return self

    def _launch(self, env):
        if self.forked and self.command[0] == FACECCA:
            return ForkedProcess(self.command[1:], env, self._log, self._log)
        with self._log.open("a") as log:
            return subprocess.Popen(
                self.command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def client(self, key=None):
        """A client that sends this key, or none. It is closed with the server."""
        headers = {"x-api-key": key} if key else {}
        client = httpx.Client(
            base_url=self.url, headers=headers, timeout=120, verify=self.verify, trust_env=False
        )
        self._clients.append(client)
        return client

    def stop(self, how=signal.SIGTERM):
        """Signal the server, wait for it to end and return its exit status."""
        self.process.send_signal(how)
        return self.process.wait(timeout=120)

    def kill(self):
        return self.stop(signal.SIGKILL)

    @contextmanager
    def frozen(self):
        """The process does nothing at all meanwhile."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def restart(self, **changed_settings):
        self.stop()
        return self.start(**changed_settings)

    def close(self):
        for client in self._clients:
            client.close()
        if self.process:
            self.kill()
        self._log_folder.cleanup()

    def enrol(self, label, *images, **options):
        return enrol(self.http, label, *images, **options)

    def identify(self, image, **options):
        return identify(self.http, image, **options)


def enrol(client, label, *images, **options):
    """POST /enroll with the images' bytes; `label` is one label or a list."""
    files = [("images", (f"{number}.jpg", image)) for number, image in enumerate(images)]
    return client.post("/enroll", data={"label": label}, files=files, params=options or None)


def identify(client, image, **options):
    return client.post("/identify", files={"image": ("probe.jpg", image)}, params=options or None)


def metric(server, sample):
    """The value of one line of /metrics, named as it is there. It is 0 if there is no such line."""
    lines = dict(line.rsplit(" ", 1) for line in server.http.get("/metrics").text.splitlines())
    return float(lines.get(sample, 0))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
