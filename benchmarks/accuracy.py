"""Measures accuracy over HTTP with default settings, beside the peers.

python -m benchmarks.accuracy DATA [--dlib PYTHON] [--only engines|poor|finding]
"""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from uuid import uuid4
from xml.etree import ElementTree

import typer
from PIL import Image

from app.evaluation.tally import BestCandidate, Share, Tally, share
from benchmarks import peers, spoil
from benchmarks.face_set import FaceSet
from benchmarks.harness import BenchmarkClient, heading, row, serving

Reader = Callable[[Path], bytes]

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
MAX_SPOILED_STRANGERS = 500


def measure(
    client: BenchmarkClient,
    faces: FaceSet,
    k: int,
    *,
    cropped: bool = False,
    enrolment: Reader = Path.read_bytes,
    probe: Reader = Path.read_bytes,
) -> tuple[Tally, Share | None]:
    """Enrol and test a new gallery. Return its tally, and the share of enrolments refused."""
    options = {"gallery": uuid4().hex} | ({"detect": "false"} if cropped else {"face": "center"})
    client.close()  # the server has dropped a connection that sat idle during the last run
    client.send("PUT", f"/galleries/{options['gallery']}")
    enrolled, probes = faces.split(k)
    result = client.enrol([(label, enrolment(path)) for label, path in enrolled], **options)

    def answer(path: Path) -> BestCandidate:
        with closing(BenchmarkClient(client.port)) as own:
            for face in own.identify(probe(path), **options):
                best = next((each["label"] for each in face["candidates"]), None)
                return BestCandidate(best, face["score"], face["label"] is not None)
        return BestCandidate()

    with ThreadPoolExecutor(3) as pool:
        known = pool.map(lambda each: (each[0], answer(each[1])), probes)
        tally = Tally(list(known), list(pool.map(answer, faces.strangers)))
    return tally, share([False] * len(result["enrolled"]) + [True] * len(result["rejected"]))


def spoiled(spoiler: spoil.Spoiler) -> Reader:
    def read(path: Path) -> bytes:
        buffer = io.BytesIO()
        spoiler(Image.open(path)).save(buffer, "JPEG", quality=92)
        return buffer.getvalue()

    return read


def engines(data: Path, dlib: Path | None) -> None:
    def show(who: str, work: str, tally: Tally, refused: Share | None = None) -> None:
        row(who, work, tally.error, tally.missed_at_one_percent, tally.named, tally.missed, refused)

    heading("Who", "Work", "Error", "Missed at 1%", "Strangers named", "Known missed", "Refused")
    for engine, runs in RUNS.items():
        with serving(engine) as server:
            for name, k, cropped in runs:
                faces = FaceSet.read(data / name.split(",")[0])
                faces = faces.first(30) if "," in name else faces
                work = f"{name}{' cropped' * cropped}, k={k}"
                show(f"`{engine}`", work, *measure(server, faces, k, cropped=cropped))
                if engine == "classic":
                    for method, tally in peers.opencv_tallies(faces, k, not cropped).items():
                        row(f"OpenCV {method}", work, tally.error, *"––––")
    if dlib:
        with peers.dlib(dlib) as ask:
            remembered = cache(ask)
            for k in (5, 1):
                tally = peers.dlib_tally(remembered, FaceSet.read(data / "lfw"), k)
                show("face_recognition", f"lfw, k={k}", tally)


def poor(data: Path) -> None:
    lfw = FaceSet.read(data / "lfw").first(60)
    faces = FaceSet(lfw.known, lfw.strangers[:MAX_SPOILED_STRANGERS])
    heading("Enrolments and probes", "Refused", "Strangers named", "Known missed")
    with serving("deep") as server:
        for kind, spoiler in (spoil.KNOWN_KINDS | spoil.UNSEEN_KINDS).items():
            read = spoiled(spoiler)
            tally, refused = measure(server, faces, 5, enrolment=read, probe=read)
            row(
                kind + " (not fitted)" * (kind in spoil.UNSEEN_KINDS),
                refused,
                tally.named,
                tally.missed,
            )
        tally, refused = measure(server, faces, 5, probe=spoiled(spoil.shrunk(30)))
        row("clean enrolments, probes with 30 px faces", refused, tally.named, tally.missed)


def finding(data: Path) -> None:
    def holds(box: dict[str, int], x: float, y: float) -> bool:
        return box["x_min"] <= x <= box["x_max"] and box["y_min"] <= y <= box["y_max"]

    heading("`deep` finds", "Share")
    with serving("deep") as server:
        found = []
        for listing in sorted((data / "groups").glob("*.xml")):
            for image in ElementTree.parse(listing).iter("image"):
                faces = server.identify((listing.parent / image.attrib["file"]).read_bytes())
                for box in image.iter("box"):
                    top, left, wide, high = (
                        int(box.attrib[key]) for key in ("top", "left", "width", "height")
                    )
                    found.append(
                        any(holds(each["box"], left + wide / 2, top + high / 2) for each in faces)
                    )
        row("boxed faces in `groups`", share(found))

        strangers = FaceSet.read(data / "lfw").strangers[:300]
        for size in ((640, 480), (1920, 1080), (4032, 3024)):
            width = max(30, size[0] // 48)
            read = spoiled(spoil.placed(width, size))
            answers = (server.identify(read(path)) for path in strangers)
            found = [
                any(holds(each["box"], size[0] / 2, size[1] / 2) for each in a) for a in answers
            ]
            row(f"{width} px faces in {size[0]}×{size[1]}", share(found))

        orl = FaceSet.read(data / "orl")
        row("`orl` photos, and refuses to enrol", measure(server, orl, 10)[1])


def main(data: Path, dlib: Path | None = None, only: str = "") -> None:
    """DATA holds orl, yaleb, lfw and groups. --dlib is a Python that has face_recognition."""
    if only in ("", "engines"):
        engines(data, dlib)
    if only in ("", "poor"):
        poor(data)
    if only in ("", "finding"):
        finding(data)


if __name__ == "__main__":
    typer.run(main)
