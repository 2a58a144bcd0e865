"""Reads the freely licensed pictures without people that Debian's packages and scikit-image hold.

Apes and monkeys are left out, because learning to refuse them could cost a person's face.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from PIL import Image

from model.arrays import Array

LEFT_OUT = re.compile(
    "money|^people|monuments|santa|mirror|astronaut|soldier|skull|cowboy|rider|jockey|centaur"
    "|_apes_|gibbon|gorilla|monkey|macaque|baboon|chimp|orang[ou]tan"
    "|world_animals_kangaroo"  # under a licence that is meant for documents
)
GCOMPRIS_ACTIVITIES = "erase", "explore_farm_animals", "explore_world_animals"
SCIKIT_IMAGE = "brick.png", "cell.png", "clock_motion.png", "grass.png", "retina.jpg"
MIN_SIDE, MAX_SIDE = 32, 640  # pixels


def read_pictures(packages: Path) -> dict[str, Array]:
    """Each picture as RGBA, by name, from the folder that the packages were unpacked into."""
    pictures = {}
    for name, content in _files(packages / "usr" / "share"):
        with Image.open(io.BytesIO(content)) as image:
            if min(image.size) >= MIN_SIDE and not LEFT_OUT.search(name):
                image.thumbnail((MAX_SIDE, MAX_SIDE))
                pictures[name] = np.asarray(image.convert("RGBA"))
    return pictures


def is_held_out(name: str) -> bool:
    """Whether a picture is among the fifth that is kept for testing."""
    return zlib.crc32(name.encode()) % 5 == 0 or "jackolantern" in name


def _files(share: Path) -> Iterator[tuple[str, bytes]]:
    for folder, pattern in (
        ("tuxpaint/stamps", "**/*.png"),
        ("backgrounds/mate", "nature/*.jpg"),
        ("openclipart/png/animals", "mammals/**/*.png"),
        ("openclipart/png/people", "smilies/*.png"),
    ):
        for index, path in enumerate(sorted((share / folder).glob(pattern))):
            name = "_".join(path.relative_to(share / folder).with_suffix("").parts)
            if "alphabets" not in name or index % 6 == 0:
                yield name, path.read_bytes()
    for activity in GCOMPRIS_ACTIVITIES:
        archive = (share / "gcompris-qt" / "rcc" / f"{activity}.rcc").read_bytes()
        for name, content in _qt_resources(archive):
            if name.endswith(".webp"):
                yield f"{activity}_{Path(name).stem}", content
    for name in SCIKIT_IMAGE:
        path = Path(str(distribution("scikit-image").locate_file(f"skimage/data/{name}")))
        yield f"skimage_{path.stem}", path.read_bytes()


def _qt_resources(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields the name and content of each uncompressed file in a Qt resource archive."""
    tree, data, names = struct.unpack_from(">3I", archive, 8)
    nodes = [0]
    while nodes:
        name, flags, count, start = struct.unpack_from(">IHII", archive, tree + 22 * nodes.pop())
        if flags & 2:  # a folder
            nodes += range(start, start + count)
        elif not flags:
            [letters] = struct.unpack_from(">H", archive, names + name)
            [size] = struct.unpack_from(">I", archive, data + start)
            name, start = names + name + 6, data + start + 4
            yield archive[name : name + 2 * letters].decode("utf-16be"), archive[start:][:size]
