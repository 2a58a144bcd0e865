"""Measures visits through a real server, on H.264 clips made from `webcam`.

python -m benchmarks.cameras DATA [--network NAME] [--only visits,strangers,liveness,speed]
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np
import typer
from PIL import Image
from websockets.sync.client import connect

from app.evaluation.tally import share
from app.settings import Settings
from benchmarks import clips, peers
from benchmarks.camera_load import cpu_seconds
from benchmarks.clips import FPS, FULL_HD, Scene, Sitting
from benchmarks.face_set import FaceSet
from benchmarks.harness import KEY, BenchmarkServer, chosen, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption
from benchmarks.opencv_detector import OpenCvDetector
from benchmarks.scenes import encoded
from model.arrays import Array, Pixels
from model.networks.names import DEFAULT_NETWORK

PHOTOS_EACH = 5  # that a person is enrolled from
OTHERS = 50  # people of lfw in every gallery
STRANGERS, STRANGER_FRAMES = 1000, 8
SAME_FACE = 0.25  # the largest `offset` between two boxes of one face
VIDEO_FPS = 25
JPEG = [cv2.IMWRITE_JPEG_QUALITY, 90]


class Bench(NamedTuple):
    server: BenchmarkServer
    data: Path
    network: str
    people: dict[str, list[Sitting]]

    def gallery(self, name: str, known: list[str], sitting: int) -> list[Sitting]:
        """Enrol these people from one sitting each, and return everyone's unused sittings.

        Someone with a single sitting is tested on the rest of it.
        """
        self.server.send("PUT", f"/galleries/{name}")
        others = FaceSet.read(self.data / "lfw").first(OTHERS).split(PHOTOS_EACH)[0]
        self.server.enrol([(n, p.read_bytes()) for n, p in others], gallery=name, face="center")
        unused = []
        for person, sittings in self.people.items():
            if person not in known:
                unused += sittings
                continue
            used = sittings[sitting % len(sittings)]
            photos = [
                (person, encoded(Image.fromarray(each))) for each in used.frames[:PHOTOS_EACH]
            ]
            self.server.enrol(photos, gallery=name, face="largest")
            unused += [each for each in sittings if each is not used] or [used.after(PHOTOS_EACH)]
        return unused

    def visits(self, clip: bytes, **options: object) -> list[dict[str, Any]]:
        return list(self.server.send("POST", "/visits", [("video", clip)], **options)["visits"])

    def stream(self, frames: list[bytes], gallery: str) -> Iterator[dict[str, Any]]:
        """Yield the server's answer to each frame."""
        url = f"ws://127.0.0.1:{self.server.port}/stream?gallery={gallery}"
        with connect(url, additional_headers={"x-api-key": KEY}, proxy=None) as socket:
            socket.recv()
            for number, frame in enumerate(frames):
                socket.send(json.dumps({"time": number / FPS}))
                socket.send(frame)
                yield next(each for each in map(json.loads, socket) if each["type"] == "frame")


def offset(box: dict[str, int], corners: Array) -> float:
    """How far a box's corners are from those, in face sizes."""
    found = np.reshape([box[key] for key in ("x_min", "y_min", "x_max", "y_max")], (2, 2))
    return float(np.abs(found - corners).max() / np.ptp(corners, axis=0).max())


def by_person(visits: list[dict[str, Any]], scene: Scene) -> dict[str, list[dict[str, Any]]]:
    """Give each visit to the sitter whose face it shows. The rest are bystanders'."""
    owned = defaultdict(list)
    for visit in visits:
        span = range(round(visit["start"] * FPS), round(visit["end"] * FPS) + 1)
        offsets = [
            (offset(visit["box"], stay[number]), person)
            for person, stay in scene.stays.items()
            for number in span
            if number in stay
        ]
        if offsets and min(offsets)[0] < SAME_FACE:
            owned[min(offsets)[1]].append(visit)
    return owned


def is_one_visit(visits: list[dict[str, Any]], stay: dict[int, Array]) -> bool:
    """Whether a stay has exactly one visit, which does not reach into another's."""
    return len(visits) == 1 and all(round(visits[0][e] * FPS) in stay for e in ("start", "end"))


def arrival(bench: Bench, scene: Scene, clip: bytes, gallery: str) -> tuple[bool, float | None]:
    """Stream a known person's clip, and say whether they were `unknown` before being named.

    Also return the seconds from the first good frame to the name. A frame is good if /identify
    calls its face `unknown` in the default gallery, which is empty.
    """
    [(person, stay)] = scene.stays.items()
    frames = [cv2.imencode(".jpg", each, JPEG)[1].tobytes() for each in clips.frames_of(clip)]
    good, unknown = None, False
    for number, answer in enumerate(bench.stream(frames, gallery)):
        if number not in stay:
            continue
        streamed, alone = (
            [face for face in faces if offset(face["box"], stay[number]) < SAME_FACE]
            for faces in (answer["faces"], bench.server.identify(frames[number]))
        )
        if good is None and any(face["reason"] == "unknown" for face in alone):
            good = number
        unknown |= any(face["reason"] == "unknown" for face in streamed)
        if any(event["label"] == person for event in answer["events"]):
            return unknown, (number - (number if good is None else good)) / FPS
    return unknown, None


def staged(bench: Bench) -> None:
    """Enrol each half of the people in turn. The other half are then the strangers."""
    names = list(bench.people)
    halves = {"even": names[::2], "odd": names[1::2]}
    unused = {name: bench.gallery(name, known, sitting=0) for name, known in halves.items()}
    heading(
        *("Clips", "Stays with exactly one visit", "Known people named", "Strangers named"),
        *("`unknown` before the name", "Seconds to the name: median, most"),
    )
    for work, stage in clips.SCENES.items():
        results: dict[str, list[bool]] = defaultdict(list)
        delays = []
        for gallery, sittings in unused.items():
            for index, first in enumerate(sittings):
                following = sittings[index:] + sittings[:index]
                scene = stage(first, next(s for s in following if s.person != first.person))
                clip = clips.h264(scene.frames, scene.size)
                owned = by_person(bench.visits(clip, gallery=gallery), scene)
                for person, stay in scene.stays.items():
                    labels = {visit["label"] for visit in owned[person]} - {None}
                    results["one"].append(is_one_visit(owned[person], stay))
                    if person in halves[gallery]:
                        results["known"].append(labels == {person})
                    else:
                        results["strangers"].append(bool(labels))
                if len(scene.stays) == 1 and first.person in halves[gallery]:
                    unknown, delay = arrival(bench, scene, clip, gallery)
                    results["unknown"].append(unknown)
                    delays += [] if delay is None else [delay]
        shares = (share(results[key]) for key in ("one", "known", "strangers", "unknown"))
        row(work, *shares, f"{median(delays):.1f}, {max(delays):.1f}" if delays else None)


def filmed(path: Path, random: np.random.Generator) -> Iterator[Pixels]:
    """Move a photo about, under changing light and noise."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    for _ in range(STRANGER_FRAMES):
        matrix = cv2.getRotationMatrix2D((125, 125), random.normal(0, 6), random.uniform(0.8, 1.1))
        moved = cv2.warpAffine(pixels, matrix, (250, 250)) * random.uniform(0.7, 1.2)
        yield (moved + random.normal(0, 5, moved.shape)).clip(0, 255).astype(np.uint8)


def strangers(bench: Bench) -> None:
    """`webcam` has too few strangers to show a rate, so film those of `lfw`.

    A loose rate is asked for, since this many cannot show the default one either.
    """
    bench.gallery("strangers", [], sitting=0)
    random, rate = np.random.default_rng(0), 0.02
    options = {"gallery": "strangers", "face": "center", "false_match_rate": rate}
    photo, visit = [], []
    for path in FaceSet.read(bench.data / "lfw").strangers[:STRANGERS]:
        clip = clips.h264(filmed(path, random), (250, 250))
        photo.append(any(f["label"] for f in bench.server.identify(path.read_bytes(), **options)))
        visit.append(any(each["label"] for each in bench.visits(clip, **options)))
    heading("Strangers of `lfw`", "Named in the photo", "Named in a visit")
    row(f"`false_match_rate={rate}`", share(photo), share(visit))


def liveness(bench: Bench) -> None:
    live = bench.gallery("liveness", list(bench.people), sitting=0)
    detector = OpenCvDetector(Settings().models)
    prints = [Sitting.read(bench.data / "webcam/prints" / n, n, detector) for n in bench.people]
    # A person's prints are many photos, so each is a clip of its own, two seconds long.
    held = [
        Scene(clips.WEBCAM).show(each, [number] * 2 * FPS)
        for each in prints
        for number in range(len(each.frames))
    ]
    heading("Clips", "Named", "Named with `liveness=true`")
    for work, scenes in {
        "a live sitting": [clips.alone(each, each) for each in live],
        "a print, held still": held,
        "all of a person's prints in turn": [clips.alone(each, each) for each in prints],
        "someone else, live, and then the prints": [
            clips.back_to_back(next(s for s in live if s.person != each.person), each)
            for each in prints
        ],
    }.items():
        named = defaultdict(list)
        for scene in scenes:
            clip, person = clips.h264(scene.frames, scene.size), list(scene.stays)[-1]
            for checked in "false", "true":
                visits = bench.visits(clip, gallery="liveness", liveness=checked)
                named[checked].append(any(each["label"] == person for each in visits))
        row(work, *map(share, named.values()))


def speed(bench: Bench) -> None:
    """Time 1080p video at 25 frames a second, on one core."""
    sitting = next(iter(bench.people.values()))[0]
    os.sched_setaffinity(0, {0})
    with serving("deep", network=bench.network, cores=[0]) as server:
        bench = bench._replace(server=server)
        bench.gallery("speed", [sitting.person], sitting=1)
        clip_speed(bench, sitting)
        cameras_a_core(bench, sitting)


def clip_speed(bench: Bench, sitting: Sitting) -> None:
    """Time `POST /visits`, beside OpenCV on every frame."""
    opencv = peers.OpenCvNetworks(Settings().models, bench.network)
    walk = clips.walking_up(sitting, sitting).frames
    empty = [clips.background(FULL_HD)] * len(walk)
    heading("8 s of 1080p at 25 frames a second", "facecca, s", "× real time", "OpenCV, s")
    for work, frames in {"someone walks up": walk, "nobody": empty}.items():
        clip = clips.h264(clips.with_grain(frames, VIDEO_FPS // FPS), FULL_HD, VIDEO_FPS)
        bench.server.close()  # the server drops a connection that has sat idle
        ours = median(milliseconds(bench.visits, clip, gallery="speed") for _ in range(3))
        theirs = milliseconds(list, map(opencv.in_pixels, clips.frames_of(clip)))
        seconds = len(frames) / FPS
        peer = f"{theirs / 1000:.1f} ({theirs / ours:.1f}×)"
        row(work, f"{ours / 1000:.2f}", f"{1000 * seconds / ours:.1f}", peer)


def cameras_a_core(bench: Bench, sitting: Sitting) -> None:
    """Count the CPU time of `WS /stream` and of `facecca watch`, without that of starting up."""
    stay = Scene(FULL_HD).show(sitting, range(len(sitting.frames))).frames * 3
    empty = [clips.background(FULL_HD)] * len(stay)
    one_frame = clips.h264(empty[:1], FULL_HD)
    starting = np.median([cpu_seconds(bench.server, one_frame, "speed") for _ in range(3)], axis=0)
    heading("A 1080p camera", "Server, % of a core", "Cameras a core", "`watch`, % of a core")
    for work, frames in {"nobody in view": empty, "one person in view": stay}.items():
        grainy = clips.with_grain(frames, VIDEO_FPS // FPS)
        clip = clips.h264(grainy, FULL_HD, VIDEO_FPS, as_camera=True)
        used = np.median([cpu_seconds(bench.server, clip, "speed") for _ in range(3)], axis=0)
        server, command = (used - starting) / (len(frames) / FPS)
        row(work, f"{100 * server:.1f}", int(1 / server), f"{100 * command:.1f}")


SECTIONS = {"visits": staged, "strangers": strangers, "liveness": liveness, "speed": speed}


def main(data: Path, network: NetworkOption = DEFAULT_NETWORK, only: str = "") -> None:
    """DATA holds webcam and lfw."""
    detector = OpenCvDetector(Settings().models)
    people = {
        person.name: [
            Sitting.read(each, person.name, detector) for each in sorted(person.iterdir())
        ]
        for person in sorted((data / "webcam/live").iterdir())
    }
    with serving("deep", network=network) as server:
        for name in chosen(only, SECTIONS):
            server.close()  # the server drops a connection that has sat idle
            SECTIONS[name](Bench(server, data, network, people))


if __name__ == "__main__":
    typer.run(main)
