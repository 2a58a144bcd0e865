"""Measures `facecca group`.

python -m benchmarks.grouping [DATA] [--simulate FACES]
"""

import csv
import math
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from app.cli.local_engine import local_engine
from app.photos.csv_cells import from_text
from app.photos.folders import photos_in
from app.settings import Settings
from benchmarks.face_set import FaceSet
from benchmarks.harness import FACECCA, heading, row
from model.analysis import Analyser
from model.calibration.view import View
from model.recognition.grouping import PileFace, group_faces

PEOPLE, STRANGERS = 80, 400
SIMULATED_LIKENESS = 0.65  # between two faces of one person, about as in news photos


def piles(data: Path) -> Iterator[tuple[str, dict[Path, Path]]]:
    """Yield each pile's name, and whose each of its photos is."""
    lfw = FaceSet.read(data / "lfw").first(PEOPLE)
    known = {photo: photo.parent for photos in lfw.known.values() for photo in photos}
    yield "lfw", known | {photo: photo for photo in lfw.strangers[:STRANGERS]}
    yield "families", {photo: photo.parent for photo in photos_in(data / "families")}
    young = photos_in(data / "utk/children") + photos_in(data / "utk/infants")
    yield "utk, children and infants", {photo: photo for photo in young}


def labels_of(photos: Iterable[Path]) -> dict[Path, str]:
    """Run the command on a flat pile, and return the group of each photo's subject."""
    with tempfile.TemporaryDirectory() as folder:
        pile, out = Path(folder, "pile"), Path(folder, "out")
        pile.mkdir()
        originals = {f"{number}{photo.suffix}": photo for number, photo in enumerate(photos)}
        for name, photo in originals.items():
            (pile / name).symlink_to(photo.resolve())
        subprocess.run([FACECCA, "group", pile, "--out", out], check=True, stdout=subprocess.PIPE)
        with (out / "groups.csv").open(encoding="utf-8-sig", newline="") as sheet:
            rows = [
                (originals[Path(from_text(line["path"])).name], line["label"], int(line["face"]))
                for line in csv.DictReader(sheet)
            ]
    analyser = Analyser(local_engine(Settings()))
    crowded = {photo for photo, _, face in rows if face}
    subjects = {photo: _subject(analyser, photo) for photo in crowded}
    return {photo: label for photo, label, face in rows if label and face == subjects.get(photo, 0)}


def _subject(analyser: Analyser, photo: Path) -> int:
    """The index of the face in the middle. The sets do not say who the bystanders are."""
    faces = analyser.analyse(photo.read_bytes(), to_enrol=True)
    middle = np.divide(faces[0].picture_size, 2)
    return int(np.argmin([math.dist(face.box.centre, middle) for face in faces]))


def report(name: str, people: list[Hashable], groups: list[tuple[Hashable, Hashable]]) -> None:
    """`people` has each face's person, and `groups` the group and person of each grouped face."""
    made, right = _pairs(group for group, _ in groups), _pairs(groups)
    shares = (f"{right / total:.1%}" if total else None for total in (made, _pairs(people)))
    row(name, f"{len(people):,}", f"{made:,}", f"{made - right:,}", *shares)


def _pairs(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def time_simulated(view: View, count: int) -> None:
    """Time the clustering alone, on random embeddings of a few frequent people and many rare."""
    random, population = np.random.default_rng(0), view.population
    people = (count ** random.random(count)).astype(int).tolist()

    def faces() -> Iterator[PileFace]:
        for photo, person in enumerate(people):
            own = np.random.default_rng([1, person]).normal(size=population.mean.shape)
            noise = random.normal(size=own.shape)
            matrix = SIMULATED_LIKENESS**0.5 * own + (1 - SIMULATED_LIKENESS) ** 0.5 * noise
            matrix *= population.length / np.linalg.norm(matrix)
            yield PileFace(photo, population.mean + matrix, poor=False, damaged=False)

    start = time.process_time()
    groups = group_faces(view, faces())
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    name = f"simulated: {seconds:.0f} s of one core, {peak >> 10} MB at the peak"
    report(name, people, [(n, people[i]) for n, each in enumerate(groups) for i in each])


def main(
    data: Annotated[Path | None, typer.Argument(help="Holds lfw, families and utk.")] = None,
    simulate: Annotated[int, typer.Option(help="How many faces to simulate, or 0.")] = 50_000,
) -> None:
    heading("Pile", "Faces", "Pairs made", "Wrong", "Precision", "Recall")
    if simulate:
        time_simulated(local_engine(Settings()).views[0], simulate)
    for name, people in piles(data) if data else ():
        grouped = [(label, people[photo]) for photo, label in labels_of(people).items()]
        report(name, list(people.values()), list(grouped))


if __name__ == "__main__":
    typer.run(main)
