"""One gallery's folder, and the order of writes that keeps it whole. See docs/storage.md."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from storage import integrity, records
from storage.errors import Damaged, GalleryNotFound
from storage.files import disk
from storage.files.manifest import MANIFEST, Manifest
from storage.records import Views
from storage.store import Change, Changes, Damage, Head, Put


class Folder:
    """A `GalleryStore`. Every write happens under one lock, so one temporary name serves all."""

    def __init__(self, path: Path, id: str) -> None:
        self.path, self.name, self.id = path, path.name, id
        self.lock = threading.RLock()
        self.deleted = False
        self._people, self._views = path / "people", path / "views"
        self._staging, self._pending = path / "staging", path / "pending"
        self._damaged, self._temporary = path / "damaged", path / "write.tmp"
        self._checkpoint, self._manifest = path / "model.npz", path / MANIFEST
        self._head: Head | None = None
        self._expected: set[str] = set()
        self._surveyed: integrity.Survey | None = None
        self._settled = False

    def head(self) -> Head:
        """Found at first use, by reading every person's header."""
        self._refuse_if_deleted()
        if self._head is None:
            with self._exclusive():
                if self._head is None:
                    self._settle()
                    self._surveyed = self._survey()
                    self._head = Head(self.id, self._surveyed.sequence)
        return self._head

    def changes(self, since: Head | None) -> Changes:
        """All or nothing, since the one process is only ever behind after a write has failed."""
        with self._exclusive():
            if since == (head := self.head()):
                return Changes(head, False, [], [])
            found, self._surveyed = self._surveyed or self._survey(), None
            put = [(entry, self._read_views(entry.id)) for entry in found.sound_entries()]
            return Changes(head, True, put, [])

    def read(self, person: str) -> bytes | None:
        # In the order in which the file moves, so that it cannot be missed on its way.
        with disk.reporting():
            pending = disk.read(self._pending / f"{person}.npz")
            data = disk.read(self._people / f"{person}.npz") if pending is None else pending
        self._refuse_if_deleted()
        return data

    def place(self, person: str) -> str:
        # Not the whole path, which is no business of a tenant's.
        return f"galleries/{self.name}/people/{person}.npz"

    @contextmanager
    def locked(self) -> Iterator[Head]:
        with self._exclusive():
            self._settle()
            yield self.head()

    def commit(self, change: Change) -> Head:
        with disk.reporting():
            head = Head(self.id, self.head().sequence + 1)
            self._settled, self._surveyed = False, None
            if change.erases:
                # Before the change, so that no crash leaves them behind. It frees a full disk too.
                self._erase_derived(change.drop)
            self._erase_set_aside(change)
            alone = isinstance(change.put, Collection) and len(change.put) == 1 and not change.drop
            views = self._stage(change, alone, head.sequence)
            if change.erases:
                self._erase_derived(views)
            # This rename is the moment at which the change happens.
            if alone:
                self._temporary.replace(self._people / f"{next(iter(views))}.npz")
            else:
                self._staging.replace(self._pending)
            try:
                self._complete(change, views, alone, head.sequence)
            finally:
                self._head = head
            return head

    def save_views(self, person: str, views: Views, head: Head) -> None:
        with self._exclusive():
            if head == self.head():
                self._write_views(person, views)

    def checkpoint(self) -> bytes | None:
        with self._exclusive():
            return disk.read(self._checkpoint)

    def save_checkpoint(self, data: bytes, head: Head) -> None:
        with self.locked() as current:
            if head == current:
                self._replace(self._checkpoint, data, durable=False)

    def headers(self) -> Iterator[tuple[str, IO[bytes] | None]]:
        pending = _ids(self._pending)
        for person in sorted(self._expected):
            path = (self._pending if person in pending else self._people) / f"{person}.npz"
            try:
                with path.open("rb") as file:
                    yield person, file
            except FileNotFoundError:
                yield person, None

    def set_aside(self, person: str) -> str:
        with self._exclusive():
            return str(disk.set_aside(self._people / f"{person}.npz", self._damaged))

    def adopt(self) -> None:
        """Give the folder a manifest if it is new, or of format 1, which listed nobody."""
        with self._exclusive(), suppress(Damaged):  # loading the gallery reports that
            self._settle()
            earlier = Manifest.read(self._manifest) if self._manifest.exists() else None
            if earlier is None or earlier.people is None:
                # Views never outlast their person, so those without a record show a lost one.
                self._expected = _ids(self._people) | _ids(self._views)
                self._write_manifest(earlier.sequence if earlier else 0)

    def check(self, set_aside: bool) -> list[Damage]:
        with self._exclusive():
            self._settle()
            found = []
            for path in (self._pending / MANIFEST, self._manifest):
                try:
                    if path == self._manifest or path.exists():
                        Manifest.read(path)
                except Damaged as error:
                    repair = self._rebuild_manifest(path) if set_aside else None
                    found.append(Damage(str(error), repair))
            self._head = None
            self.head()
            return [*found, *integrity.check(self, set_aside)]

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self.lock, disk.reporting():
            self._refuse_if_deleted()
            yield

    def _refuse_if_deleted(self) -> None:
        if self.deleted:  # its path may be a new gallery's by now
            raise GalleryNotFound(self.name)

    def _stage(self, change: Change, alone: bool, sequence: int) -> dict[str, Views]:
        """Write the new records where they do not count yet, and return their views by id."""

        def write(put: Put) -> Views:
            path = self._temporary if alone else self._staging / f"{put.entry.id}.npz"
            disk.write(path, records.encode_person(put.entry, put.crops, sequence))
            return put.views

        try:
            if not alone:
                self._staging.mkdir(0o700)
            views = {put.entry.id: write(put) for put in change.put}
            if not alone:
                people = self._expected.union(views).difference(change.drop)
                manifest = Manifest(sequence, people, list(change.drop))
                disk.write(self._staging / MANIFEST, manifest.encode())
                disk.sync(self._staging)
        except Exception:
            with suppress(OSError):
                disk.remove(self._staging)
            raise
        return views

    def _complete(
        self, change: Change, views: dict[str, Views], alone: bool, sequence: int
    ) -> None:
        """Make a change that has happened durable, and bring the other files into line with it."""
        someone_new = not self._expected.issuperset(views)
        self._expected.update(views)
        self._expected.difference_update(change.drop)
        if alone:
            disk.sync(self._people)
            if someone_new:
                self._write_manifest(sequence)
        else:
            self._finish()
        self._settled = True
        for person, derived in views.items():
            self._write_views(person, derived)

    def _finish(self) -> None:
        """Carry out the pending change. Any part of this may have been done before."""
        disk.sync(self.path)
        manifest = self._pending / MANIFEST
        if manifest.exists():
            dropped = Manifest.read(manifest).dropped
            for person in sorted(_ids(self._pending)):
                (self._pending / f"{person}.npz").replace(self._people / f"{person}.npz")
            for person in dropped:
                disk.remove(self._people / f"{person}.npz")
            disk.sync(self._people)
            manifest.replace(self._manifest)
        disk.remove(self._pending)
        disk.sync(self.path)

    def _settle(self) -> None:
        """After a crash or a failed write: finish what was decided, and discard what was not."""
        if self._settled:
            return
        disk.make_folder(self._people)
        disk.make_folder(self._views)
        disk.remove(self._temporary)
        disk.remove(self._staging)
        with suppress(Damaged):  # the survey reports a pending manifest that cannot be read
            self._finish()
            disk.sync(self._people)
            self._settled = True

    def _survey(self) -> integrity.Survey:
        """Read everyone's header, as if a pending change had been finished."""
        pending = self._pending / MANIFEST
        manifest, problem = Manifest(0, set(), []), None
        try:
            manifest = Manifest.read(pending if pending.exists() else self._manifest)
        except Damaged as error:
            problem = str(error)
        present = _ids(self._people).difference(manifest.dropped if pending.exists() else ())
        self._expected = present | _ids(self._pending) | (manifest.people or set())
        found = integrity.survey(self, self.headers())
        found.sequence = max(found.sequence, manifest.sequence)
        if problem:
            found.problems[MANIFEST] = problem
        elif self._settled and not found.problems:
            with suppress(OSError):  # a full disk must not stop the start
                self._tidy(manifest, found.sequence)
        return found

    def _tidy(self, manifest: Manifest, sequence: int) -> None:
        """List whoever a crash left out of the manifest, and remove views that are nobody's."""
        for orphan in _ids(self._views) - self._expected:
            disk.remove(self._views / f"{orphan}.npz")
        if manifest.people != self._expected:
            self._write_manifest(sequence)

    def _rebuild_manifest(self, path: Path) -> str:
        """Replace a lost manifest by one that lists whoever there is any sign of."""
        kept = path.exists() and disk.set_aside(path, self._damaged)
        self._expected = _ids(self._people) | _ids(self._pending) | _ids(self._views)
        self._replace(path, Manifest(0, self._expected, []).encode(), durable=True)
        self._settled = False
        self._settle()
        self._erase_derived(())
        return "It is written anew." + (f" The old one is kept in {kept}." if kept else "")

    def _write_manifest(self, sequence: int) -> None:
        self._replace(self._manifest, Manifest(sequence, self._expected, []).encode(), durable=True)
        disk.sync(self.path)

    def _read_views(self, person: str) -> Views | None:
        return records.decode_views(disk.read(self._views / f"{person}.npz"))

    def _write_views(self, person: str, views: Views) -> None:
        """A failure costs only the time to derive them again at the next start."""
        with suppress(OSError):
            self._replace(self._views / f"{person}.npz", records.encode_views(views), durable=False)

    def _replace(self, path: Path, data: bytes, *, durable: bool) -> None:
        try:
            disk.write(self._temporary, data, durable=durable)
            self._temporary.replace(path)
        except OSError:
            self._settled = False
            raise

    def _erase_derived(self, people: Collection[str]) -> None:
        disk.remove(self._checkpoint)
        for person in people:
            disk.remove(self._views / f"{person}.npz")
        disk.sync(self._views)
        disk.sync(self.path)

    def _erase_set_aside(self, change: Change) -> None:
        for path in list(self._damaged.glob("*.npz")):
            data = path.read_bytes()
            if any(marker in data for marker in change.erased_markers()):
                disk.remove(path)
                disk.sync(self._damaged)


def _ids(folder: Path) -> set[str]:
    """The ids of the records in a folder. Hidden files are what macOS and editors leave there."""
    return {path.stem for path in folder.glob("[!.]*.npz") if path.name != MANIFEST}
