"""Measures accuracy over HTTP with default settings, beside the peers.

python -m benchmarks.accuracy DATA [--network NAME] [--only SECTION] [--cache DIR] [--dlib PYTHON]
"""

import functools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import typer

from app.evaluation.tally import BestCandidate, Share, Tally, share
from app.settings import Settings
from benchmarks import finding, peers
from benchmarks.contenders.sface import SFaceContender
from benchmarks.face_set import FaceSet
from benchmarks.harness import BenchmarkClient, chosen, heading, row, serving
from benchmarks.networks import CacheOption, NetworkOption
from benchmarks.trial import Trial
from model.networks.names import DEFAULT_NETWORK

# Engine, set, photos enrolled for each person, and whether the photos are taken as crops.
RUNS = {
    "paper": [("orl", 5, True)],
    "classic": [
        *((name, k, True) for name in ("orl", "yaleb") for k in (5, 2)),
        ("orl, 30 people", 5, False),
        ("lfw", 5, False),
    ],
    "deep": [("lfw", 5, False), ("lfw", 1, False), ("yaleb", 5, True), ("yaleb", 2, True)],
}


def measure(
    client: BenchmarkClient, faces: FaceSet, k: int, *, cropped: bool = False
) -> tuple[Tally, Share | None]:
    """Enrol and test a new gallery. Return its tally, and the share of enrolments refused."""
    options = {"gallery": uuid4().hex} | ({"detect": "false"} if cropped else {"face": "center"})
    client.close()  # the server has dropped a connection that sat idle during the last run
    client.send("PUT", f"/galleries/{options['gallery']}")
    enrolled, probes = faces.split(k)
    result = client.enrol([(label, path.read_bytes()) for label, path in enrolled], **options)

    def answer(path: Path) -> BestCandidate:
        with closing(BenchmarkClient(client.port)) as own:
            for face in own.identify(path.read_bytes(), **options):
                best = next((each["label"] for each in face["candidates"]), None)
                return BestCandidate(best, face["score"], face["label"] is not None)
        return BestCandidate()

    with ThreadPoolExecutor(3) as pool:
        known = pool.map(lambda each: (each[0], answer(each[1])), probes)
        tally = Tally(list(known), list(pool.map(answer, faces.strangers)))
    return tally, share([False] * len(result["enrolled"]) + [True] * len(result["rejected"]))


def engines(data: Path, network: str, dlib: Path | None, cache_folder: Path | None) -> None:
    def show(who: str, work: str, tally: Tally, refused: Share | None = None) -> None:
        row(who, work, tally.error, tally.missed_at_one_percent, tally.named, tally.missed, refused)

    sface = SFaceContender(Settings().models, cache_folder)
    heading("Who", "Work", "Error", "Missed at 1%", "Strangers named", "Known missed", "Refused")
    for engine, runs in RUNS.items():
        with serving(engine, network=network) as server:
            for name, k, cropped in runs:
                faces = FaceSet.read(data / name.split(",")[0])
                faces = faces.first(30) if "," in name else faces
                work = f"{name}{' cropped' * cropped}, k={k}"
                show(f"`{engine}`", work, *measure(server, faces, k, cropped=cropped))
                show("OpenCV SFace", work, sface.tally([Trial.of(faces, k, cropped=cropped)]))
                if engine == "classic":
                    for method, tally in peers.opencv_tallies(faces, k, not cropped).items():
                        row(f"OpenCV {method}", work, tally.error, *[None] * 4)
    if dlib:
        with peers.dlib(dlib) as ask:
            remembered = functools.cache(ask)
            for k in (5, 1):
                tally = peers.dlib_tally(remembered, FaceSet.read(data / "lfw"), k)
                show("face_recognition", f"lfw, k={k}", tally)


def main(
    data: Path,
    network: NetworkOption = DEFAULT_NETWORK,
    only: Annotated[str, typer.Option(help="Either engines or finding.")] = "",
    cache: CacheOption = None,
    dlib: Path | None = None,
) -> None:
    """DATA holds orl, yaleb, lfw and groups. --dlib is a Python that has face_recognition."""
    sections = chosen(only, ("engines", "finding"))
    if "engines" in sections:
        engines(data, network, dlib, cache)
    if "finding" in sections:
        with serving("deep", network=network) as server:
            finding.show(server, data)
            heading("`deep`, with detection on", "Refused")
            row("`orl` photos", measure(server, FaceSet.read(data / "orl"), 10)[1])


if __name__ == "__main__":
    typer.run(main)
