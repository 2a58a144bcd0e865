"""Times a whole POST /identify on one core, in turns with the peers on the same core.

python -m benchmarks.speed DATA [--network NAME] [--dlib PYTHON]
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import typer

from app.settings import Settings
from benchmarks import peers
from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption
from benchmarks.scenes import crowd, scene
from model.networks.names import DEFAULT_NETWORK

SIZES = (250, 250), (640, 480), (1920, 1080), (4032, 3024)
PHOTOS = 30
CROWDS = 4
REPEATS = 3
DLIB_PHOTOS = 8  # it takes seconds for each large one


def _photos(portraits: list[Path]) -> Iterator[tuple[str, list[bytes]]]:
    for size in SIZES:
        yield f"{size[0]}×{size[1]}", [scene(path, size) for path in portraits]
    yield "1280×720 with no face", [scene(path, (1280, 720), empty=True) for path in portraits]
    orders = (portraits[start:] + portraits[:start] for start in range(CROWDS))
    yield f"a group of {len(portraits)}", [crowd(each, columns=6) for each in orders]


def main(data: Path, network: NetworkOption = DEFAULT_NETWORK, dlib: Path | None = None) -> None:
    """DATA holds lfw. --dlib is a Python that has face_recognition."""
    os.sched_setaffinity(0, {0})  # which the client, the server and both peers then share
    lfw = FaceSet.read(data / "lfw")
    enrolled, probes = lfw.split(5)
    opencv = peers.OpenCvNetworks(Settings().models, network)
    with ExitStack() as stack:
        server = stack.enter_context(serving("deep", network=network))
        ask_dlib = stack.enter_context(peers.dlib(dlib)) if dlib else None
        file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "photo.jpg")
        server.enrol([(label, path.read_bytes()) for label, path in enrolled], face="center")
        alone = [p for _, p in probes[::12] if len(server.identify(p.read_bytes())) == 1][:PHOTOS]

        heading(
            "JPEG",
            "facecca",
            "of which finding",
            "embedding and matching",
            "OpenCV",
            "face_recognition",
        )
        for work, photos in _photos(alone):
            times = defaultdict(list)
            for photo in photos * REPEATS:
                times["ours"].append(milliseconds(server.identify, photo))
                for stage, taken in server.stages.items():
                    times[stage].append(taken)
                times["OpenCV"].append(milliseconds(opencv, photo))
            for photo in photos[:DLIB_PHOTOS]:
                if ask_dlib:
                    file.write_bytes(photo)
                    times["dlib"].append(ask_dlib(file)[0])
            ms = {name: median(each) for name, each in times.items()}
            row(
                f"{work}, {median(map(len, photos)) / 1000:,.0f} kB",
                *(f"{ms.get(name, 0):.1f}" for name in ("ours", "find", "match")),
                *(
                    f"{ms[peer]:,.1f} ({ms[peer] / ms['ours']:.1f}×)" if peer in ms else "–"
                    for peer in ("OpenCV", "dlib")
                ),
            )


if __name__ == "__main__":
    typer.run(main)
