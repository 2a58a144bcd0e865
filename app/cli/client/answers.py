"""Asks a server who is in photos, and keeps its answers so that a later run can carry on."""

import json
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from app.cli.client.private_log import append_lines, digest
from app.cli.client.remote import PARALLEL_REQUESTS, Refused, Remote
from app.parallel import in_parallel
from app.photos.folders import read_photo, stamp_of
from model.errors import ModelError, UnusablePhoto

KEEP_SECONDS = 7 * 24 * 3600

Answer = dict[str, Any]


class Answers:
    """Keeps a private cache file, with a photo's key and the server's answer on each line.

    If the file cannot be read or written, photos are just sent again.
    """

    def __init__(self, remote: Remote, options: dict[str, Any], sources: list[Path]) -> None:
        self._remote, self._options = remote, options
        job = str(remote.url), remote.key, remote.query(options), [s.resolve() for s in sources]
        self._file = user_cache_path("facecca") / "identified" / digest(*job)
        self._earlier: dict[str, Answer] = {}
        self._model: Answer | None = None
        self._lock = threading.Lock()
        self.reused = 0

    def resume(self, photos: list[Path]) -> None:
        """Reuse an earlier run's answers, if the server would still give them.

        A gallery that was made anew may have its old version number, so that is not enough. One
        photo for each person in the answers is sent again, and must get the very same answer.
        """
        saved = self._load()
        latest = next(reversed(saved.values()))["model"] if saved else None
        saved = {key: answer for key, answer in saved.items() if answer["model"] == latest}
        known = {photo: saved[key] for photo in photos if (key := _key(photo)) in saved}
        samples = {label: photo for photo, answer in known.items() for label in _labels(answer)}

        def is_current(photo: Path) -> bool:
            with suppress(ModelError, Refused):  # the run itself reports these
                return self._ask(photo) == known[photo]
            return False

        if all(in_parallel(is_current, set(samples.values()), PARALLEL_REQUESTS)):
            self._earlier, self._model = saved, latest
        else:
            self.forget()

    def identify(self, photo: Path) -> Answer:
        """Return the answer of /identify. Any number of threads may ask."""
        key = _key(photo)
        with self._lock:
            if (earlier := self._earlier.get(key)) and earlier["model"] == self._model:
                self.reused += 1
                return earlier
        answer = self._ask(photo)
        with self._lock, suppress(OSError):
            self._model = answer["model"]
            append_lines(self._file, [json.dumps([key, answer])])
        return answer

    def forget(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def _ask(self, photo: Path) -> Answer:
        if not (image := read_photo(photo)):
            raise UnusablePhoto("bad_image", "The file is empty.")
        return self._remote.json("POST", "/identify", options=self._options, content=image)

    def _load(self) -> dict[str, Answer]:
        """Read the answers, oldest first. They hold names, so old files are deleted."""
        saved: dict[str, Answer] = {}
        with suppress(OSError):
            for file in self._file.parent.iterdir():
                if time.time() - file.stat().st_mtime > KEEP_SECONDS:
                    file.unlink()
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):
                    key, answer = json.loads(line)
                    saved.pop(key, None)
                    saved[key] = answer
        return saved


def _labels(answer: Answer) -> list[str | None]:
    """Return each face's best candidate, or [None] for a photo with no candidate."""
    return [each["label"] for face in answer["faces"] for each in face["candidates"][:1]] or [None]


def _key(photo: Path) -> str:
    return digest(photo.absolute(), stamp_of(photo))
