"""Keeps the best picture of each unknown visit in a private folder, for a limited time."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from PIL import Image

from app.cli.atomic_write import atomic_write
from app.cli.failure import Failure
from app.cli.watch.events import Event
from app.cli.watch.frames import jpeg
from app.cli.watch.outage import notice
from app.cli.watch.periodic import every
from app.cli.watch.visits import VISIT_ID_PATTERN
from model.box import Box

MARGIN = 0.6  # on each side, as a share of the face, so that the detector finds it again
MAX_HELD = 200  # pictures in memory; no event ever releases that of a face seen only briefly
SWEEP_SECONDS = 60
OWN_NAME = re.compile(rf"unknown-[0-9]{{8}}-[0-9]{{6}}-{VISIT_ID_PATTERN}\.jpg")


class UnknownPictures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._best: dict[str, bytes] = {}
        self._files: dict[str, Path] = {}

    def offer(self, visit: str, picture: Image.Image, box: Box) -> None:
        """Hold a visit's best face so far, in memory."""
        across, down = round(MARGIN * box.width), round(MARGIN * box.height)
        left, right = max(box.x_min - across, 0), min(box.x_max + across, picture.width)
        top, bottom = max(box.y_min - down, 0), min(box.y_max + down, picture.height)
        self._best[visit] = jpeg(picture.crop((left, top, right, bottom)))
        if len(self._best) > MAX_HELD:
            del self._best[next(iter(self._best))]

    def save(self, event: Event) -> None:
        """Write a stranger's picture on arrival, and again on leaving if there is a better one."""
        best, file = self._best.pop(event.visit, None), self._files.pop(event.visit, None)
        # A person who is deleted while in view leaves as `unknown`, but did not arrive so.
        if event.reason != "unknown" or (event.event == "left" and not file):
            return
        when = datetime.fromisoformat(event.time)
        file = file or self._folder / f"unknown-{when:%Y%m%d-%H%M%S}-{event.visit}.jpg"
        if event.event == "arrived":
            self._files[event.visit] = file
        if best:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(file, durable=False) as output:
                    output.write(best)
            except (OSError, Failure) as error:
                notice(f"Cannot save a picture: {error}")


@contextmanager
def unknown_pictures(folder: Path, keep_days: float) -> Iterator[UnknownPictures]:
    """Prepare the folder, and delete old pictures from it while the block runs."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        if all(OWN_NAME.fullmatch(file.name) for file in folder.iterdir()):
            folder.chmod(0o700)
        else:  # the folder has another use, which closing it could break
            notice(f"Other users can list {folder}, though they cannot open the pictures.")
    keep_seconds = keep_days * 24 * 3600
    _delete_old(folder, keep_seconds)
    with every(min(SWEEP_SECONDS, keep_seconds), lambda: _delete_old(folder, keep_seconds)):
        yield UnknownPictures(folder)


def _delete_old(folder: Path, keep_seconds: float) -> None:
    for file in folder.glob("unknown-*.jpg"):
        try:
            with suppress(FileNotFoundError):  # another watcher may share the folder
                if (
                    OWN_NAME.fullmatch(file.name)
                    and time.time() - file.stat().st_mtime > keep_seconds
                ):
                    file.unlink()
        except OSError as error:
            notice(f"Cannot delete an old picture: {error}")
