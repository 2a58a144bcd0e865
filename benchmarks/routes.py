"""Times the routes on one engine, at a usual size and at ten times that.

python -m benchmarks.routes DATA [--engine NAME] [--network NAME]
"""

import base64
import io
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pillow_heif
import typer
from PIL import Image
from websockets.sync.client import connect

from benchmarks import clips
from benchmarks.face_set import FaceSet
from benchmarks.harness import KEY, BenchmarkServer, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption, engine_on
from benchmarks.scenes import crowd, encoded, grow, scene
from model.networks.names import DEFAULT_NETWORK
from model.options import EngineName

REPEATS, QUICK_MS = 3, 1000
PEOPLE, FACES, FRAMES, PHOTOS = 200, 3, 20, 50  # the usual sizes
PHOTO_SIZE = 1280, 960


class Timing(NamedTuple):
    request: str
    size: str
    milliseconds: float


def median_ms(work: Callable[..., object], *arguments: object, **options: object) -> float:
    """Quick work is repeated, since one pause of the machine would show in it."""
    timed = partial(milliseconds, work, *arguments, **options)
    first = timed()
    return first if first > QUICK_MS else median([first, *(timed() for _ in range(REPEATS - 1))])


def on_a_photo(server: BenchmarkServer, portrait: Path, scale: int) -> Iterator[Timing]:
    width, height = (round(side * scale**0.5) for side in PHOTO_SIZE)
    jpeg, heic = (scene(portrait, (width, height), format) for format in ("JPEG", "HEIF"))
    in_json = json.dumps({"image": base64.b64encode(jpeg).decode()}).encode()
    post = partial(median_ms, server.send, "POST")
    for request, taken in {
        "`/detect`": post("/detect", jpeg),
        "`/identify`, base64 in JSON": post("/identify", in_json),
        "`/identify`, `any_angle`": post("/identify", jpeg, any_angle="true"),
        "`/verify`, two photos": post("/verify", [("image", jpeg), ("other", jpeg)]),
        "`/preview` of a HEIC": post("/preview", heic),
    }.items():
        yield Timing(request, f"{width * height / 1e6:.1f} MP", taken)


def on_a_group(server: BenchmarkServer, portraits: Sequence[Path]) -> Iterator[Timing]:
    group = crowd(portraits, columns=min(len(portraits), 6))
    post = partial(median_ms, server.send, "POST")
    for request, taken in {
        "`/identify`": post("/identify", group),
        "`/identify`, `liveness`": post("/identify", group, liveness="true"),
        "CompreFace's `recognize`": post("/api/v1/recognition/recognize", [("file", group)]),
    }.items():
        yield Timing(request, f"{len(portraits)} portraits", taken)


def on_frames(server: BenchmarkServer, portraits: Sequence[Path]) -> Iterator[Timing]:
    """Each portrait drifts across the picture for `FRAMES` frames."""
    stills = (np.asarray(Image.open(io.BytesIO(scene(path, clips.WEBCAM)))) for path in portraits)
    frames = [np.roll(still, 3 * step, axis=1) for still in stills for step in range(FRAMES)]
    jpegs = [encoded(Image.fromarray(frame)) for frame in frames]
    post = partial(median_ms, server.send, "POST", "/visits")
    for request, taken in {
        "`/visits`, H.264": post(clips.h264(frames, clips.WEBCAM)),
        "`/visits`, `images`": post([("images", jpeg) for jpeg in jpegs]),
        "`/stream`": median_ms(stream, server, jpegs),
    }.items():
        yield Timing(request, f"{len(frames)} frames", taken)


def stream(server: BenchmarkServer, jpegs: Sequence[bytes]) -> None:
    """Wait for each frame's answer before sending the next, so that none is dropped."""
    url = f"ws://127.0.0.1:{server.port}/stream"
    with connect(url, additional_headers={"x-api-key": KEY}, proxy=None) as socket:
        for number, jpeg in enumerate(jpegs):
            socket.send(json.dumps({"time": number / clips.FPS}))
            socket.send(jpeg)
            next(each for each in map(json.loads, socket) if each["type"] == "frame")


def on_one_person(server: BenchmarkServer, portraits: Sequence[Path]) -> Iterator[Timing]:
    """The last few portraits are enrolled one at a time, after all the others."""
    photos = [("many photos", path.read_bytes()) for path in portraits]
    enrol, size = partial(milliseconds, server.enrol, face="center"), len(photos) - REPEATS
    yield Timing("`/enroll`, one person", f"{size} photos", enrol(photos[:size]))
    one_more = median(enrol([photo]) for photo in photos[size:])
    yield Timing("`/enroll`, one more of theirs", f"{size} photos", one_more)
    server.send("DELETE", "/people/many%20photos")


def on_a_gallery(server: BenchmarkServer, people: int) -> Iterator[Timing]:
    """Each round starts with a change, so that no answer is one that the server has kept."""
    time, archive = partial(milliseconds, server.send), server.send("GET", "/backup")
    rounds = [
        {
            "Delete a person": time("DELETE", f"/people/person%20{number}"),
            "`/people`, `search` in metadata": time("GET", "/people", search="team 7"),
            "`/model`": time("GET", "/model"),
            "`/model/audit`": time("GET", "/model/audit"),
            "`/backup`": time("GET", "/backup"),
        }
        for number in range(REPEATS)
    ]
    size = f"{people:,} people"
    for request in rounds[0]:
        yield Timing(request, size, median(each[request] for each in rounds))
    yield Timing("`/restore`", size, time("POST", "/restore", archive, replace="true"))


def timings(name: EngineName, network: str, portraits: Sequence[Path], scale: int) -> list[Timing]:
    """Only the gallery's own routes get the larger gallery, so that one thing grows in each row."""
    engine, enrolled, others = engine_on(name, network), portraits[:200], portraits[1000:]
    with tempfile.TemporaryDirectory() as scratch:
        usual, scaled = Path(scratch, "1"), Path(scratch, str(scale))
        for folder, people in {usual: PEOPLE, scaled: PEOPLE * scale}.items():
            grow(folder, engine, enrolled, people)
        with serving(name, network=network, data=usual) as server:
            found = [
                *on_a_photo(server, others[0], scale),
                *on_a_group(server, others[: FACES * scale]),
                *on_frames(server, others[:scale]),
                *on_one_person(server, others[: PHOTOS * scale + REPEATS]),
            ]
        with serving(name, network=network, data=scaled) as server:
            return [*found, *on_a_gallery(server, PEOPLE * scale)]


def main(data: Path, engine: EngineName = "deep", network: NetworkOption = DEFAULT_NETWORK) -> None:
    """DATA holds lfw."""
    pillow_heif.register_heif_opener()
    portraits = FaceSet.read(data / "lfw").strangers
    usual, large = (timings(engine, network, portraits, scale) for scale in (1, 10))
    heading(f"Request, on `{engine}`", "Size", "ms", "Ten times that, ms")
    for one, ten in zip(usual, large, strict=True):
        row(one.request, one.size, f"{one.milliseconds:,.0f}", f"{ten.milliseconds:,.0f}")


if __name__ == "__main__":
    typer.run(main)
