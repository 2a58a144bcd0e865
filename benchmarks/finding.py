"""Measures the share of faces that the service finds, beside YuNet through OpenCV."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from app.evaluation.tally import share
from app.settings import Settings
from benchmarks import spoil
from benchmarks.face_set import FaceSet
from benchmarks.harness import BenchmarkClient, heading, row
from benchmarks.opencv_detector import OpenCvDetector, decoded
from model.box import Box

PLACED_FACES = 300

Scene = tuple[bytes, list[tuple[float, float]]]
"""A picture, and the centre of each of its faces."""


def boxed(folder: Path) -> Iterator[Scene]:
    for listing in sorted(folder.glob("*.xml")):
        for image in ElementTree.parse(listing).iter("image"):
            boxes = (
                [int(box.attrib[key]) for key in ("left", "top", "width", "height")]
                for box in image.iter("box")
            )
            centres = [(left + wide / 2, top + high / 2) for left, top, wide, high in boxes]
            yield (folder / image.attrib["file"]).read_bytes(), centres


def show(server: BenchmarkClient, data: Path) -> None:
    detector = OpenCvDetector(Settings().models)

    def measure(work: str, scenes: Iterable[Scene]) -> None:
        ours, peers = list[bool](), list[bool]()
        for image, centres in scenes:
            own = [Box(**face["box"]) for face in server.identify(image)]
            other = [Box(x, y, x + w, y + h) for x, y, w, h, *_ in detector.faces(decoded(image))]
            for found, boxes in (ours, own), (peers, other):
                found += [any(box.holds(*centre) for box in boxes) for centre in centres]
        row(work, share(ours), share(peers))

    heading("Found", "`deep`", "OpenCV")
    measure("boxed faces in `groups`", boxed(data / "groups"))
    strangers = FaceSet.read(data / "lfw").strangers[:PLACED_FACES]
    for size in ((640, 480), (1920, 1080), (4032, 3024)):
        width, centre = max(30, size[0] // 48), (size[0] / 2, size[1] / 2)
        scenes = ((spoil.spoiled(path, spoil.placed(width, size)), [centre]) for path in strangers)
        measure(f"{width} px faces in {size[0]}×{size[1]}", scenes)
