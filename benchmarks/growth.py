"""Measures what a hundredfold gallery, a second core and a long run do to time and memory.

python -m benchmarks.growth DATA [--network NAME]
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import cycle, islice, takewhile
from pathlib import Path
from statistics import median, quantiles

import typer

from benchmarks.face_set import FaceSet
from benchmarks.harness import BenchmarkClient, BenchmarkServer, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption, engine_on
from benchmarks.scenes import grow, scene
from model.networks.names import DEFAULT_NETWORK

SMALL_GALLERY_PEOPLE = 200
TIMED_CHANGES = 100
RESTORES = 5  # one would end after too few identifications for a percentile


def sizes(folders: Sequence[Path], photos: Sequence[bytes], network: str) -> None:
    def show(what: str, values: Sequence[float]) -> None:
        row(what, *(f"{value:,.1f}" for value in values), f"{values[1] / values[0]:.2f}×")

    starts = []
    for folder in folders:
        with serving("deep", network=network, data=folder, cores=[0]) as server:
            starts.append(server.seconds_to_start)
    show("Start with no checkpoint, s", starts)
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serving("deep", network=network, data=f, cores=[0]))
            for f in folders
        ]
        show("Start, s", [server.seconds_to_start for server in servers])
        identify, enrol, delete = ([list[float]() for _ in servers] for _ in range(3))
        for photo in photos[:300]:
            for index, server in enumerate(servers):
                identify[index].append(milliseconds(server.identify, photo, face="center"))
        for number, photo in enumerate(photos[:TIMED_CHANGES]):
            for index, server in enumerate(servers):
                new = [(f"new {number}", photo)]
                enrol[index].append(milliseconds(server.enrol, new, face="center"))
        for number in range(TIMED_CHANGES):
            for index, server in enumerate(servers):
                for person in server.send("GET", "/people", search=f"new {number}")["people"][:1]:
                    path = f"/faces/{person['face_id']}"
                    delete[index].append(milliseconds(server.send, "DELETE", path))
        for what, times in {"Identify": identify, "Enrol": enrol, "Delete": delete}.items():
            show(f"{what} one photo, median ms", list(map(median, times)))
        show("Enrol one photo, 95th percentile ms", [quantiles(each, n=20)[-1] for each in enrol])
        show("Memory, MB", [server.megabytes() for server in servers])


def throughput(server: BenchmarkServer, photos: Sequence[bytes], clients: int = 4) -> float:
    def work(own: Sequence[bytes]) -> None:
        with closing(BenchmarkClient(server.port)) as client:
            for photo in own:
                client.identify(photo, face="center")

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, (photos[start::clients] for start in range(clients))))
    return len(photos) / (time.perf_counter() - started)


def p99_during(
    work: Callable[[], object], client: BenchmarkClient, photos: Sequence[bytes]
) -> float:
    """The 99th percentile of identifying, in milliseconds, while the work goes on."""
    times = []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        for photo in takewhile(lambda _: not working.done(), cycle(photos)):
            times.append(milliseconds(client.identify, photo, face="center"))
            time.sleep(0.02)
        working.result()  # which raises if the work failed
    return quantiles(times, n=100)[-1]


def under_load(
    folder: Path, photos: Sequence[bytes], varied: Sequence[bytes], network: str
) -> None:
    heading("With 200 people", "Measured")
    copy = shutil.copytree(folder, folder.with_name("copy"))
    with (
        serving("deep", network=network, data=folder, cores=[0]) as on_one,
        serving("deep", network=network, data=copy, cores=[0, 1]) as on_two,
    ):
        # They take turns, because the speed of a shared machine drifts.
        rates = [[throughput(each, photos[:300]) for each in (on_one, on_two)] for _ in range(9)]
    one, two = map(median, zip(*rates, strict=True))
    row("Photos a second, one core and two", f"{one:.0f}; {two:.0f} ({two / one:.2f}×)")

    with (
        serving("deep", network=network, data=folder, cores=[0]) as server,
        closing(BenchmarkClient(server.port)) as other,
    ):
        idle = median(milliseconds(server.identify, photo, face="center") for photo in photos[:300])
        bulk = [(f"bulk {number // 5}", photo) for number, photo in enumerate(photos[:1000])]
        each = milliseconds(server.enrol, bulk[:500], face="center") / 500
        row("Bulk enrolment, each of 500 photos", f"{each:.1f} ms ({each / idle:.2f}× an identify)")

        def restore_repeatedly(archive: bytes) -> None:
            other.send("PUT", "/galleries/other")
            for _ in range(RESTORES):
                other.send("POST", "/restore", archive, gallery="other", replace="true")
            other.send("DELETE", "/galleries/other")

        for name, work in {
            "a bulk enrolment": partial(other.enrol, bulk[500:], face="center"),
            "another gallery's restore": partial(restore_repeatedly, server.send("GET", "/backup")),
        }.items():
            worst = p99_during(work, server, photos)
            row(
                f"Identify p99 during {name}",
                f"{worst:.1f} ms ({worst / idle:.2f}× the idle median)",
            )

    with serving("deep", network=network, data=folder) as server:
        memory = []
        for number, photo in enumerate(islice(cycle(varied), 5000), 1):
            if number % 10:
                server.identify(photo)
            elif server.enrol([("passer-by", varied[number % 7])], face="center")["enrolled"]:
                server.send("DELETE", "/people/passer-by")
            if number % 1000 == 0:
                memory.append(f"{server.megabytes():.0f}")
        row("MB after each 1,000 mixed requests, up to 1920×1440", ", ".join(memory))


def main(data: Path, network: NetworkOption = DEFAULT_NETWORK, people: int = 20_000) -> None:
    """DATA holds lfw. The large gallery takes about 3 GB of temporary files."""
    lfw = FaceSet.read(data / "lfw")
    engine = engine_on("deep", network)
    photos = [path.read_bytes() for path in lfw.strangers[1000:]]
    widths = zip(lfw.strangers, range(320, 1921, 16), strict=False)
    varied = [scene(path, (width, width * 3 // 4)) for path, width in widths]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "small"), Path(scratch, "large")]
        for folder, count in zip(folders, (SMALL_GALLERY_PEOPLE, people), strict=True):
            grow(folder, engine, lfw.strangers[:1000], count)
        heading("One core", f"{SMALL_GALLERY_PEOPLE} people", f"{people:,} people", "Ratio")
        sizes(folders, photos, network)
        under_load(folders[0], photos, varied, network)


if __name__ == "__main__":
    typer.run(main)
