"""One gallery's folder, and the order of writes that keeps it whole. See docs/storage.md."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from storage import disk, npz, records
from storage.errors import Damaged, GalleryNotFound
from storage.records import Entry, Views
from storage.store import CHECK_HINT, Change, Changes, Damage, Head, Put

STATE = "gallery.npz"


class Folder:
    """Every write happens under one lock, so one temporary name serves them all."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.deleted = False
        self._people, self._views = path / "people", path / "views"
        self._staging, self._pending = path / "staging", path / "pending"
        self._damaged, self._temporary = path / "damaged", path / "write.tmp"
        self._checkpoint = path / "model.npz"
        self._token = str(uuid4())
        self._head: Head | None = None
        self._scanned: list[Entry] | None = None
        self._settled = False

    @property
    def head(self) -> Head:
        """Found at first use, by reading every person's header."""
        if self._head is None:
            with self._exclusive():
                if self._head is None:
                    self._settle()
                    self._scanned, sequence = self._scan()
                    self._head = Head(self._token, sequence)
        return self._head

    def changes(self, since: Head | None) -> Changes:
        """All or nothing, since the one process is only ever behind after a write has failed."""
        with self._exclusive():
            if since == (head := self.head):
                return Changes(head, False, [], [])
            entries, self._scanned = self._scanned or self._scan()[0], None
            put = [(entry, self._read_views(entry.id)) for entry in entries]
            return Changes(head, True, put, [])

    def read(self, person: str) -> bytes | None:
        # In the order in which the file moves, so that it cannot be missed on its way.
        pending = disk.read(self._pending / f"{person}.npz")
        return disk.read(self._people / f"{person}.npz") if pending is None else pending

    @contextmanager
    def locked(self) -> Iterator[Head]:
        with self._exclusive():
            self._settle()
            yield self.head

    def commit(self, change: Change) -> Head:
        head = Head(self._token, self.head.sequence + 1)
        self._settled, self._scanned = False, None
        if change.erases:
            # Before the change, so that no crash leaves them behind. It frees a full disk too.
            self._erase_derived(change.drop)
        self._erase_set_aside(change.forgotten)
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
            if alone:
                disk.sync(self._people)
            else:
                self._finish()
            self._settled = True
            for person, derived in views.items():
                self._write_derived(self._views / f"{person}.npz", records.encode_views(derived))
        finally:
            self._head = head
        return head

    def save_views(self, person: str, views: Views, head: Head) -> None:
        with self.lock:
            if head == self.head and not self.deleted:
                self._write_derived(self._views / f"{person}.npz", records.encode_views(views))

    def checkpoint(self) -> bytes | None:
        return disk.read(self._checkpoint)

    def save_checkpoint(self, data: bytes, head: Head) -> None:
        with self.locked() as current:
            if head == current:
                self._replace(self._checkpoint, data)

    def check(self, set_aside: bool) -> list[Damage]:
        found = []
        with self.lock:
            self._settle()
            for path in [*self.path.glob(STATE), *sorted(self._people.glob("[!.]*.npz"))]:
                try:
                    if path.name == STATE:
                        _read_state(path)
                    else:
                        records.decode_person(path.read_bytes(), path.stem, str(path))
                except Damaged as error:
                    moved_to = self._set_aside(path) if set_aside else None
                    found.append(Damage.of(error, str(path), moved_to))
        return found

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self.lock:
            if self.deleted:  # its path may be a new gallery's by now
                raise GalleryNotFound(self.path.name)
            yield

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
                intent = {"sequence": sequence, "drop": list(change.drop)}
                disk.write(self._staging / STATE, npz.encode(intent))
                disk.sync(self._staging)
        except Exception:
            with suppress(OSError):
                disk.remove(self._staging)
            raise
        return views

    def _finish(self) -> None:
        """Carry out the pending change. Any part of this may have been done before."""
        disk.sync(self.path)
        intent = self._pending / STATE
        if intent.exists():
            for path in sorted(set(self._pending.glob("*.npz")) - {intent}):
                path.replace(self._people / path.name)
            for person in _read_state(intent)[1]:
                disk.remove(self._people / f"{person}.npz")
            disk.sync(self._people)
            intent.replace(self.path / STATE)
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
        self._finish()
        for orphan in _ids(self._views) - _ids(self._people):
            disk.remove(self._views / f"{orphan}.npz")
        disk.sync(self._people)
        self._settled = True

    def _scan(self) -> tuple[list[Entry], int]:
        """Everyone and the last sequence number, as if a pending change had been finished."""
        entries, problems = [], []
        sequence, dropped = 0, list[str]()
        for path in (self.path / STATE, self._pending / STATE):
            try:
                if path.exists():
                    sequence, dropped = _read_state(path)
            except Damaged as error:
                problems.append(str(error))
        pending = _ids(self._pending) - {Path(STATE).stem}
        for person in sorted(pending | _ids(self._people).difference(dropped)):
            path = (self._pending if person in pending else self._people) / f"{person}.npz"
            try:
                with path.open("rb") as file:
                    entry, written = records.decode_entry(file, person, str(path))
                entries.append(entry)
                sequence = max(sequence, written)
            except Damaged as error:
                problems.append(str(error))
        if problems:
            raise Damaged("\n".join([*problems, CHECK_HINT]))
        return entries, sequence

    def _read_views(self, person: str) -> Views | None:
        return records.decode_views(disk.read(self._views / f"{person}.npz"))

    def _write_derived(self, path: Path, data: bytes) -> None:
        """A failure costs only the time to derive it again at the next start."""
        with suppress(OSError):
            self._replace(path, data)

    def _replace(self, path: Path, data: bytes) -> None:
        try:
            disk.write(self._temporary, data, durable=False)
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

    def _erase_set_aside(self, labels: Collection[str]) -> None:
        for path in list(self._damaged.glob("*.npz")):
            data = path.read_bytes()
            if any(records.label_marker(label) in data for label in labels):
                disk.remove(path)
                disk.sync(self._damaged)

    def _set_aside(self, path: Path) -> str:
        self._erase_derived([path.stem])
        self._head = None
        return str(disk.set_aside(path, self._damaged))


def _ids(folder: Path) -> set[str]:
    # Hidden files are what macOS and editors leave beside the real ones.
    return {path.stem for path in folder.glob("[!.]*.npz")}


def _read_state(path: Path) -> tuple[int, list[str]]:
    with npz.reading(path.read_bytes(), str(path)) as state:
        return int(state.header["sequence"]), list(state.header["drop"])
