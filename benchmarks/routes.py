"""Times every route on every engine, at a usual size and at ten times that.

python -m benchmarks.routes DATA [--network NAME]
"""

import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import pillow_heif
import typer

from benchmarks.face_set import FaceSet
from benchmarks.harness import FACECCA, BenchmarkServer, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption, engine_on
from benchmarks.scenes import crowd, grow, scene
from model.networks.names import DEFAULT_NETWORK
from model.options import EngineName

ENGINES: tuple[EngineName, ...] = ("deep", "classic", "paper")
Timings = Iterator[tuple[str, float]]


def median_ms(work: Callable[..., object], *arguments: object, **options: object) -> float:
    return median(milliseconds(work, *arguments, **options) for _ in range(3))


def on_a_gallery(server: BenchmarkServer, photos: list[bytes], scale: int) -> Timings:
    send, people = server.send, f"{200 * scale:,} people"
    yield f"Start with no checkpoint, {people}", server.seconds_to_start * 1000
    yield f"Identify, {people}", median(milliseconds(server.identify, p) for p in photos[:21])
    pair = [("image", photos[0]), ("other", photos[1])]
    yield f"Verify two photos, {people}", median_ms(send, "POST", "/verify", pair, face="center")
    yield f"Detect, {people}", median_ms(send, "POST", "/detect", photos[0])
    for path in ("/people", "/model", "/model/audit", "/backup"):
        yield f"GET {path}, {people}", median_ms(send, "GET", path)
    archive = send("GET", "/backup")
    rename = b'{"label": "renamed"}'
    yield f"Rename, {people}", milliseconds(send, "PATCH", "/people/person%201", rename)
    yield f"Delete a person, {people}", milliseconds(send, "DELETE", "/people/renamed")
    yield f"Restore, {people}", milliseconds(send, "POST", "/restore", archive, replace="true")
    yield f"Peak memory in MB, {people}", server.megabytes("VmHWM")


def on_large_inputs(
    server: BenchmarkServer, photos: list[bytes], large: dict[str, bytes]
) -> Timings:
    for name, image in large.items():
        yield f"Identify {name}", median_ms(server.identify, image)
    for count in (50, 500):
        label, own = f"{count} photos", photos[:count]
        yield (
            f"Enrol {count} photos of one person",
            milliseconds(server.enrol, [(label, p) for p in own], face="center"),
        )
        more = (milliseconds(server.enrol, [(label, p)], face="center") for p in photos[-3:])
        yield f"One more photo for a person with {count}", median(more)
    made = 0
    for count in (10, 100):
        for number in range(made, made := count):
            server.send("PUT", f"/galleries/g{number}")
            server.enrol([("someone", photos[number])], gallery=f"g{number}", face="center")
        yield f"List {count} galleries", median_ms(server.send, "GET", "/galleries")
    yield "Peak memory in MB after those", server.megabytes("VmHWM")


def all_timings(name: EngineName, network: str, lfw: FaceSet, large: dict[str, bytes]) -> Timings:
    engine = engine_on(name, network)
    photos = [path.read_bytes() for path in lfw.strangers[1000:1600]]
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            grow(Path(scratch), engine, lfw.strangers[:300], 200 * scale)
            with serving(name, network=network, data=Path(scratch)) as server:
                yield from on_a_gallery(server, photos, scale)
            shutil.rmtree(Path(scratch, "galleries/default/views"))
            with serving(name, network=network, data=Path(scratch)) as server:
                work = f"Derive all views, as a change of engine does, {200 * scale:,} people"
                yield work, server.seconds_to_start * 1000
    with serving(name, network=network) as server:
        yield from on_large_inputs(server, photos, large)


def main(data: Path, network: NetworkOption = DEFAULT_NETWORK) -> None:
    """DATA holds lfw."""
    pillow_heif.register_heif_opener()
    lfw = FaceSet.read(data / "lfw")
    large = {
        "a group of 3": crowd(lfw.strangers[:3], 3),
        "a group of 30": crowd(lfw.strangers[:30], 6),
        "a 5 MP HEIC": scene(lfw.strangers[0], (2592, 1944), "HEIF"),
        "a 50 MP HEIC": scene(lfw.strangers[0], (8160, 6120), "HEIF"),
        "a 50 MP JPEG": scene(lfw.strangers[0], (8160, 6120)),
    }
    table = defaultdict(list)
    for name in ENGINES:
        for what, value in all_timings(name, network, lfw, large):
            table[what].append(f"{value:,.0f}")
    heading("Milliseconds", *(f"`{name}`" for name in ENGINES))
    for what, values in table.items():
        row(what, *values)
    row(
        "`facecca --help`",
        f"{median_ms(subprocess.run, [FACECCA, '--help'], capture_output=True):.0f}",
        "",
        "",
    )


if __name__ == "__main__":
    typer.run(main)
