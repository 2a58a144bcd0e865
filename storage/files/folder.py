"""Reads, checks and repairs one gallery's folder. `writer` holds the order of its writes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from storage import integrity, records
from storage.errors import Damaged, GalleryNotFound
from storage.files import disk
from storage.files.manifest import MANIFEST, Manifest
from storage.files.writer import FolderWriter, record_ids
from storage.records import Views
from storage.store import Change, Changes, Damage, Head


class GalleryFolder:
    """Implements `GalleryStore` on a folder, with one lock around every write."""

    def __init__(self, path: Path, id: str) -> None:
        self.path, self.name, self.id = path, path.name, id
        self.lock = threading.RLock()
        self.deleted = False
        self._writer = FolderWriter(path)
        self._head: Head | None = None
        self._surveyed: integrity.Survey | None = None

    def head(self) -> Head:
        """Return the newest state, which is found at first use from every person's header."""
        self._check_not_deleted()
        if self._head is None:
            with self._exclusive():
                if self._head is None:
                    self._writer.recover()
                    self._surveyed = self._survey()
                    self._head = Head(self.id, self._surveyed.sequence)
        return self._head

    def changes(self, since: Head | None, only: str | None = None) -> Changes:
        """Return no change, or else the whole gallery: only a failed write leaves us behind."""
        with self._exclusive():
            if since == (head := self.head()):
                return Changes(head, False, [], [])
            found, self._surveyed = self._surveyed or self._survey(), None
            put = [(entry, self.read_views(entry.id, only)) for entry in found.sound_entries()]
            return Changes(head, True, put, [])

    def size_if_exclusive(self) -> int:
        self.head()
        return len(self._writer.expected)

    def read_views(self, person: str, only: str | None = None) -> Views | None:
        with disk.reporting():
            return records.decode_views(disk.read(self._writer.views / f"{person}.npz"), only)

    def read(self, person: str) -> bytes | None:
        # A record moves from pending/ to people/, so looking in that order cannot miss it.
        with disk.reporting():
            if (data := disk.read(self._writer.pending / f"{person}.npz")) is None:
                data = disk.read(self._writer.people / f"{person}.npz")
        self._check_not_deleted()
        return data

    def place(self, person: str) -> str:
        # Tenants see this, so it leaves out the data folder's own path.
        return f"galleries/{self.name}/people/{person}.npz"

    @contextmanager
    def locked(self) -> Iterator[Head]:
        with self._exclusive():
            self._writer.recover()
            yield self.head()

    def commit(self, change: Change) -> Head:
        with disk.reporting():
            head = Head(self.id, self.head().sequence + 1)
            self._surveyed = None
            views = self._writer.commit(change, head.sequence)
            try:
                self._writer.complete(change, views, head.sequence)
            finally:
                self._head = head
            return head

    def save_views(self, person: str, views: Views, head: Head) -> None:
        with self._exclusive():
            if head == self.head():
                self._writer.write_views(person, views)

    def checkpoint(self) -> bytes | None:
        with self._exclusive():
            return disk.read(self._writer.checkpoint)

    def save_checkpoint(self, data: bytes, head: Head) -> None:
        with self.locked() as current:
            if head == current:
                self._writer.replace(self._writer.checkpoint, data, durable=False)

    def headers(self) -> Iterator[tuple[str, IO[bytes] | None]]:
        pending = record_ids(self._writer.pending)
        for person in sorted(self._writer.expected):
            folder = self._writer.pending if person in pending else self._writer.people
            try:
                with (folder / f"{person}.npz").open("rb") as file:
                    yield person, file
            except FileNotFoundError:
                yield person, None

    def set_aside(self, person: str) -> str:
        with self._exclusive():
            return str(disk.set_aside(self._writer.people / f"{person}.npz", self._writer.damaged))

    def ensure_manifest(self) -> None:
        """Give the folder a manifest if it is new, or of format 1, which listed nobody."""
        writer = self._writer
        with self._exclusive(), suppress(Damaged):  # loading the gallery reports that
            writer.recover()
            earlier = Manifest.read(writer.manifest) if writer.manifest.exists() else None
            if earlier is None or earlier.people is None:
                # Views never outlast their person, so those without a record show a lost one.
                writer.expected = record_ids(writer.people, writer.views)
                writer.write_manifest(earlier.sequence if earlier else 0)

    def check(self, set_aside: bool) -> list[Damage]:
        with self._exclusive():
            self._writer.recover()
            found = []
            for path in (self._writer.pending / MANIFEST, self._writer.manifest):
                try:
                    if path == self._writer.manifest or path.exists():
                        Manifest.read(path)
                except Damaged as error:
                    repair = self._writer.rebuild_manifest(path) if set_aside else None
                    found.append(Damage(str(error), repair))
            self._head = None
            self.head()
            return [*found, *integrity.check(self, set_aside)]

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self.lock, disk.reporting():
            self._check_not_deleted()
            yield

    def _check_not_deleted(self) -> None:
        if self.deleted:  # its path may be a new gallery's by now
            raise GalleryNotFound(self.name)

    def _survey(self) -> integrity.Survey:
        """Read everyone's header, as if a pending change had been finished."""
        writer = self._writer
        pending = writer.pending / MANIFEST
        manifest, problem = Manifest(0, set(), []), None
        try:
            manifest = Manifest.read(pending if pending.exists() else writer.manifest)
        except Damaged as error:
            problem = str(error)
        present = record_ids(writer.people).difference(manifest.dropped if pending.exists() else ())
        writer.expected = present | record_ids(writer.pending) | (manifest.people or set())
        found = integrity.survey(self, self.headers())
        found.sequence = max(found.sequence, manifest.sequence)
        if problem:
            found.problems[MANIFEST] = problem
        elif writer.consistent and not found.problems:
            with suppress(OSError):  # a full disk must not stop the start
                writer.tidy(manifest, found.sequence)
        return found
