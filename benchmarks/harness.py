"""Starts a real server, times it with a client too light to show, and prints tables."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import typer

from app.evaluation.tally import Share

FACECCA = str(Path(sys.executable).with_name("facecca"))
KEY = "00000000-0000-4000-8000-00000000beef"
BOUNDARY = "8c1f0e5a7b3d4f62a9e04c7d1b5f3a26"

Fields = Sequence[tuple[str, str | bytes]]


def multipart(fields: Fields) -> bytes:
    parts = []
    for name, value in fields:
        file = "" if isinstance(value, str) else '; filename="photo"'
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'
        parts += [head.encode(), value.encode() if isinstance(value, str) else value, b"\r\n"]
    return b"".join([*parts, f"--{BOUNDARY}--\r\n".encode()])


class BenchmarkClient:
    """Sends requests over one connection, which it keeps alive."""

    def __init__(self, port: int) -> None:
        self.port = port
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=900)
        self.stages: dict[str, float] = {}
        """The server's own milliseconds by stage, for the last request."""

    def send(self, method: str, path: str, body: Fields | bytes = b"", **options: object) -> Any:
        """Return the answer, parsed if it is JSON. Any failure but an unusable photo raises."""
        headers = {"x-api-key": KEY}
        if not isinstance(body, bytes):
            headers["content-type"] = f"multipart/form-data; boundary={BOUNDARY}"
            body = multipart(body)
        elif method == "PATCH":
            headers["content-type"] = "application/json"
        self._connection.request(method, f"{path}?{urlencode(options)}", body, headers)
        response = self._connection.getresponse()
        data = response.read()
        timings = (
            each.split(";dur=") for each in response.getheader("server-timing", "").split(",")
        )
        self.stages = {pair[0].strip(): float(pair[1]) for pair in timings if len(pair) == 2}
        is_json = data and "json" in response.getheader("content-type", "")
        answer = json.loads(data) if is_json else data
        if response.status >= 400 and "rejected" not in answer:
            raise RuntimeError(f"{method} {path}: {response.status} {answer!r}")
        return answer

    def enrol(self, photos: Iterable[tuple[str, bytes]], **options: object) -> Any:
        fields: list[tuple[str, str | bytes]] = []
        for label, image in photos:
            fields += [("label", label), ("images", image)]
        return self.send("POST", "/enroll", fields, **options)

    def identify(self, image: bytes, **options: object) -> Any:
        return self.send("POST", "/identify", [("image", image)], **options)["faces"]

    def close(self) -> None:
        self._connection.close()


class BenchmarkServer(BenchmarkClient):
    def __init__(self, port: int, pid: int, seconds_to_start: float) -> None:
        super().__init__(port)
        self.pid, self.seconds_to_start = pid, seconds_to_start

    def megabytes(self, field: str = "VmRSS") -> float:
        """Return the resident memory, or with VmHWM its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024


@contextmanager
def serving(
    engine: str, *, data: Path | None = None, cores: Collection[int] = (), **settings: object
) -> Iterator[BenchmarkServer]:
    """Run `facecca serve` with these settings changed, pinned to `cores` if any are given."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        settings |= {"engine": engine, "port": port, "api_key": KEY}
        if engine != "deep":
            settings.pop("network", None)
        settings["data"] = data or Path(scratch, "data")
        given = {f"FACECCA_{name.upper()}": str(value) for name, value in settings.items()}
        pin = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
        started = time.perf_counter()
        process = subprocess.Popen(
            [*pin, FACECCA, "serve"], env=os.environ | given, stdout=log, stderr=log
        )
        try:
            while not _answers(port):
                if process.poll() is not None:
                    raise RuntimeError(Path(log.name).read_text())
                time.sleep(0.02)
            with closing(
                BenchmarkServer(port, process.pid, time.perf_counter() - started)
            ) as server:
                yield server
        finally:
            process.terminate()
            process.wait()


def _answers(port: int) -> bool:
    try:
        with closing(BenchmarkClient(port)) as client:
            return bool(client.send("GET", "/health"))
    except OSError:
        return False


def milliseconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def chosen(only: str, sections: Collection[str]) -> list[str]:
    """Read `--only`, which has commas between its names. Left empty, it chooses every section."""
    names = only.split(",") if only else list(sections)
    if unknown := [name for name in names if name not in sections]:
        raise typer.BadParameter(f"{unknown[0]!r} is not one of {', '.join(sections)}.")
    return names


def _cell(value: object) -> str:
    if isinstance(value, Share):
        return f"{100 * value.count / value.total:.2f} ({value.count:,}/{value.total:,})"
    return "–" if value is None else str(value)


def row(*cells: object) -> None:
    """Print one row of a Markdown table. A share shows as per cent and counts, None as a dash."""
    print("|", " | ".join(map(_cell, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
