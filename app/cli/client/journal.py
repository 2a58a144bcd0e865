"""Remembers what earlier runs enrolled, since the server keeps no trace of what it has erased."""

import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path, user_state_path

from app.cli.client.addresses import is_loopback
from app.cli.client.private_log import append_lines, digest
from app.cli.client.remote import Remote
from app.terminal import say

LOOPBACK_HOSTS = "localhost", "127.0.0.1", "::1"
UNKNOWN = "-"


class Record(NamedTuple):
    """Says that a photo gave a face. All but the face's id are digests, so it holds no name."""

    version: str
    """Stands for the label, the file, and its size and times."""
    face_id: str
    """Is UNKNOWN once a newer photo has replaced the face. The old photo may then be sent again."""
    person: str = UNKNOWN
    file: str = UNKNOWN
    content: str = UNKNOWN
    """Stands for the file's bytes, and which face of it was chosen."""
    sheet: str = UNKNOWN


class Journal:
    """Keeps a file for each gallery, with a record on each line. A version's last one counts."""

    def __init__(self, remote: Remote, *, read_only: bool = False) -> None:
        self._read_only, self._lock = read_only, threading.Lock()
        own = remote.json("GET", "/me", options={"gallery": None})["gallery"] or "default"
        gallery = remote.gallery or own
        # All the names of this machine share one journal.
        hosts = LOOPBACK_HOSTS if is_loopback(remote.url) else ()
        urls = [str(remote.url.copy_with(host=host)) for host in hosts] + [str(remote.url)]
        self._file = user_state_path("facecca") / "enrolled" / digest(urls[0].rstrip("/"), gallery)
        self._records = _read(self._file)
        # Release 0.1.0 kept each record's first two fields in the cache folder, in a file named
        # after --url and --gallery as they were typed.
        for url in urls:
            for typed in {gallery, "" if gallery == own else gallery}:
                cached = _read(user_cache_path("facecca") / "enrolled" / digest(url, typed))
                self.note(*(each for each in cached.values() if each.version not in self._records))

    def get(self, version: str) -> Record | None:
        return self._records.get(version)

    def grouped(self, field: str) -> dict[str, list[Record]]:
        """Return the records of faces that were not replaced, by their value of one field."""
        groups = defaultdict(list)
        for record in self._records.values():
            if record.face_id != UNKNOWN:
                groups[getattr(record, field)].append(record)
        return groups

    def note(self, *records: Record) -> None:
        with self._lock:
            new = [record for record in records if self.get(record.version) != record]
            self._records |= {record.version: record for record in new}
            if new and not self._read_only:
                self._append(new)

    def _append(self, records: list[Record]) -> None:
        try:
            append_lines(self._file, map(" ".join, records))
        except OSError as error:
            self._read_only = True
            say(
                f"Cannot write {self._file}: {error.strerror}. Without it, a later run brings "
                "back people who are erased by then. Set XDG_STATE_HOME to a writable folder.",
                stderr=True,
            )


def _read(file: Path) -> dict[str, Record]:
    with suppress(FileNotFoundError, NotADirectoryError):
        lines = map(str.split, file.read_text(errors="replace").splitlines())
        return {line[0]: Record(*line) for line in lines if len(line) in (2, len(Record._fields))}
    return {}
