"""Times the commands as a user runs them, on a small input and on one ten times as large.

python -m benchmarks.commands DATA [--network NAME]
"""

import csv
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import typer

from app.cli.failure import ExitStatus
from app.settings import Settings
from benchmarks.face_set import FaceSet
from benchmarks.harness import FACECCA, KEY, heading, milliseconds, row, serving
from benchmarks.networks import NetworkOption
from model.networks.names import DEFAULT_NETWORK

SIZES = 100, 1000  # photos
PHOTOS_A_PERSON = 10  # at most, in the folder. The sheet has one photo of each person.


def write_folder(folder: Path, lfw: FaceSet, size: int) -> None:
    """Copy `size` photos of known people, into a sub-folder for each person."""
    for person, photo in lfw.split(PHOTOS_A_PERSON)[0][:size]:
        (folder / person).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / person)


def write_sheet(file: Path, lfw: FaceSet, size: int) -> None:
    """Write a staff list of `size` people."""
    with file.open("w", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["ID", "Name", "Team", "Photo"])
        for number, photo in enumerate(lfw.strangers[:size]):
            writer.writerow([number, f"Person {number}", f"Team {number % 10}", photo.resolve()])


def commands(size: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's title and the command's arguments, in the order in which they must run."""
    folder = ["enroll", "photos", "--face", "center"]
    sheet = ["enroll", "staff.csv", "--face", "center", "--gallery", "staff", "--create"]
    group, staff = ["group", "photos", "--out", "groups"], ["--gallery", "staff"]
    leavers = [f"Person {number}" for number in range(size // 10)]
    yield "`enroll FOLDER`, about ten photos a person", folder
    yield "`enroll FOLDER --sync`, nothing changed", [*folder, "--sync", "--yes"]
    yield "`identify FOLDER --csv`", ["identify", "photos", "--csv", "faces.csv"]
    yield "`group`", group
    yield "`group` again, from its cache", group
    yield "`enroll SHEET`, one photo a person", sheet
    yield "`enroll SHEET --sync`, nothing changed", [*sheet, "--sync", "--yes"]
    yield "`people`, of that sheet", ["people", *staff]
    yield "`backup` of them", ["backup", "staff.zip", *staff]
    yield "`restore` of them", ["restore", "staff.zip", "--gallery", "copy", "--create"]
    yield "`delete` a tenth of them", ["delete", *leavers, *staff]
    yield "`--help`", ["--help"]


def run(arguments: list[str], folder: Path, variables: dict[str, str]) -> None:
    """Run a command. It may reject a few poor photos, but any other failure raises."""
    done = subprocess.run(
        [FACECCA, *arguments], cwd=folder, env=os.environ | variables, capture_output=True
    )
    if done.returncode not in (0, ExitStatus.INCOMPLETE):
        raise RuntimeError(f"facecca {arguments[0]}: {done.stderr.decode()}")


def timings(lfw: FaceSet, network: str, size: int) -> Iterator[tuple[str, float]]:
    """Yield each row's title and its seconds, on a new server."""
    with tempfile.TemporaryDirectory() as scratch, serving("deep", network=network) as server:
        write_folder(Path(scratch, "photos"), lfw, size)
        write_sheet(Path(scratch, "staff.csv"), lfw, size)
        variables = {
            "FACECCA_URL": f"http://127.0.0.1:{server.port}",
            "FACECCA_KEY": KEY,
            "FACECCA_NETWORK": network,
            "FACECCA_MODELS": str(Settings().models.resolve()),
            # The commands' journal and saved answers must not mix with the user's own.
            "XDG_STATE_HOME": f"{scratch}/state",
            "XDG_CACHE_HOME": f"{scratch}/cache",
        }
        for title, arguments in commands(size):
            yield title, milliseconds(run, arguments, Path(scratch), variables) / 1000


def main(data: Path, network: NetworkOption = DEFAULT_NETWORK) -> None:
    """DATA holds lfw."""
    lfw, table = FaceSet.read(data / "lfw"), defaultdict(list)
    for size in SIZES:
        for title, seconds in timings(lfw, network, size):
            table[title].append(f"{seconds:.2f}")
    heading("Seconds, with start-up", *(f"{size:,} photos" for size in SIZES))
    for title, cells in table.items():
        row(title, *cells)


if __name__ == "__main__":
    typer.run(main)
