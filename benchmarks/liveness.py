"""Measures, through a real server, liveness on single frames and what a poor face is called.

python -m benchmarks.liveness DATA [--engine NAME] [--network NAME] [--only liveness,quality]
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import typer
from PIL import Image

from app.evaluation.tally import share
from app.photos.folders import photos_in
from benchmarks import clips
from benchmarks.face_set import FaceSet
from benchmarks.harness import BenchmarkClient, chosen, heading, row, serving
from benchmarks.networks import NetworkOption
from benchmarks.spoil import placed
from model.networks.names import DEFAULT_NETWORK

K = 5
PEOPLE, PROBES = 100, 150  # of lfw; there are so many probes of the known, and as many of strangers
FAILURES = "spoof", "too_close", "no_colour"
SCENE = 320, 320
WIDTHS_AND_BLURS = (32, 0), (32, 1), (44, 0), (44, 1.5), (64, 0), (64, 1), (64, 2), (93, 0), (93, 3)


def largest_faces(server: BenchmarkClient, images: Iterable[bytes], **options: object) -> list[Any]:
    """Identify each image's largest face, leaving out the images with none."""
    return [face for image in images for face in server.identify(image, **options)[:1]]


def liveness(server: BenchmarkClient, data: Path) -> None:
    """Enrol the first frames of each person in `webcam/live`, and identify all the others."""
    live: list[Path] = []
    for person in sorted((data / "webcam/live").iterdir()):
        frames = photos_in(person)
        server.enrol(((person.name, each.read_bytes()) for each in frames[:K]), face="largest")
        live += frames[K:]
    heading("Frames", "Named without liveness", "Named with it", *(f"`{f}`" for f in FAILURES))
    for name, paths in ("prints", photos_in(data / "webcam/prints")), ("live", live):
        images = [path.read_bytes() for path in paths]
        unchecked = largest_faces(server, images)
        checked = largest_faces(server, images, liveness="true")
        row(
            f"`webcam/{name}`",
            *(share([bool(face["label"]) for face in faces]) for faces in (unchecked, checked)),
            *(share([face["reason"] == failure for face in checked]) for failure in FAILURES),
        )


def filmed(path: Path, width: int, blur: float) -> bytes:
    """Return an LFW photo with its face at this width, blurred, as a frame of an H.264 clip."""
    pixels = np.asarray(placed(width, SCENE)(Image.open(path)))
    pixels = cv2.GaussianBlur(pixels, (0, 0), blur) if blur else pixels
    [frame] = clips.frames_of(clips.h264([pixels], SCENE))
    return cv2.imencode(".png", frame)[1].tobytes()


def quality(server: BenchmarkClient, data: Path) -> None:
    """Count who is called `unknown` as faces get smaller and more blurred."""
    lfw = FaceSet.read(data / "lfw").first(PEOPLE)
    enrolments, probes = lfw.split(K)
    server.send("PUT", "/galleries/lfw")
    options = {"gallery": "lfw", "face": "center", "min_face": 20}
    server.enrol(((label, path.read_bytes()) for label, path in enrolments), **options)
    known = [path for _, path in probes[:: len(probes) // PROBES]][:PROBES]
    heading("Face width", "Blur σ", "Known: missed", "Known: `unknown`", "Strangers: `unknown`")
    for width, blur in WIDTHS_AND_BLURS:
        theirs, strangers = (
            largest_faces(server, (filmed(path, width, blur) for path in paths), **options)
            for paths in (known, lfw.strangers[:PROBES])
        )
        row(
            width,
            blur,
            share([not face["label"] for face in theirs]),
            *(share([f["reason"] == "unknown" for f in faces]) for faces in (theirs, strangers)),
        )


SECTIONS = {"liveness": liveness, "quality": quality}


def main(
    data: Path, engine: str = "deep", network: NetworkOption = DEFAULT_NETWORK, only: str = ""
) -> None:
    """DATA holds webcam and lfw."""
    with serving(engine, network=network) as server:
        for name in chosen(only, SECTIONS):
            SECTIONS[name](server, data)


if __name__ == "__main__":
    typer.run(main)
