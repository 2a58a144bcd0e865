"""Writes a gallery's folder in an order that keeps a change whole. See docs/contributing.md."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from storage import records
from storage.errors import Damaged
from storage.files import disk
from storage.files.manifest import MANIFEST, Manifest
from storage.records import Views
from storage.store import Change, Put


class FolderWriter:
    """Makes the writes to one folder. The caller holds a lock, so one temporary name serves all."""

    def __init__(self, path: Path) -> None:
        self.path, self.people, self.views = path, path / "people", path / "views"
        self._staging, self.pending = path / "staging", path / "pending"
        self.damaged, self._temporary = path / "damaged", path / "write.tmp"
        self.checkpoint, self.manifest = path / "model.npz", path / MANIFEST
        self.expected: set[str] = set()  # the ids of everyone who should have a record
        self.consistent = False  # True while no write is left half done

    def commit(self, change: Change, sequence: int) -> dict[str, Views]:
        """Write a change up to its commit point. Pass the views returned to `complete`."""
        self.consistent = False
        if change.erases:
            # Before the change, so that no crash leaves them behind. It frees a full disk too.
            self._erase_derived(change.drop)
        self._erase_set_aside(change)
        views = self._stage(change, sequence)
        if change.erases:
            self._erase_derived(views)
        # This rename is the commit point: after a crash, the change counts only if it was made.
        if _is_one_record(change):
            self._temporary.replace(self.people / f"{next(iter(views))}.npz")
        else:
            self._staging.replace(self.pending)
        return views

    def complete(self, change: Change, views: dict[str, Views], sequence: int) -> None:
        """Make a committed change durable, and bring the other files into line with it."""
        someone_new = not self.expected.issuperset(views)
        self.expected.update(views)
        self.expected.difference_update(change.drop)
        if _is_one_record(change):
            disk.sync(self.people)
            if someone_new:
                self.write_manifest(sequence)
        else:
            self._finish()
        self.consistent = True
        for person, derived in views.items():
            self.write_views(person, derived)

    def recover(self) -> None:
        """Finish a committed change, and discard any other, after a crash or a failed write."""
        if self.consistent:
            return
        disk.make_folder(self.people)
        disk.make_folder(self.views)
        disk.remove(self._temporary)
        disk.remove(self._staging)
        with suppress(Damaged):  # the survey reports a pending manifest that cannot be read
            self._finish()
            disk.sync(self.people)
            self.consistent = True

    def tidy(self, manifest: Manifest, sequence: int) -> None:
        """List whoever a crash left out of the manifest, and remove views that are nobody's."""
        for orphan in record_ids(self.views) - self.expected:
            disk.remove(self.views / f"{orphan}.npz")
        if manifest.people != self.expected:
            self.write_manifest(sequence)

    def rebuild_manifest(self, path: Path) -> str:
        """Replace a lost manifest by one that lists whoever there is any sign of."""
        kept = path.exists() and disk.set_aside(path, self.damaged)
        self.expected = record_ids(self.people, self.pending, self.views)
        self.replace(path, Manifest(0, self.expected, []).encode(), durable=True)
        self.consistent = False
        self.recover()
        self._erase_derived(())
        return "It is written anew." + (f" The old one is kept in {kept}." if kept else "")

    def write_views(self, person: str, views: Views) -> None:
        """Save a person's views if possible. The next start derives any that are missing."""
        with suppress(OSError):
            self.replace(self.views / f"{person}.npz", records.encode_views(views), durable=False)

    def write_manifest(self, sequence: int) -> None:
        self.replace(self.manifest, Manifest(sequence, self.expected, []).encode(), durable=True)
        disk.sync(self.path)

    def replace(self, path: Path, data: bytes, *, durable: bool) -> None:
        try:
            disk.write(self._temporary, data, durable=durable)
            self._temporary.replace(path)
        except OSError:
            self.consistent = False
            raise

    def _erase_derived(self, people: Collection[str]) -> None:
        disk.remove(self.checkpoint)
        for person in people:
            disk.remove(self.views / f"{person}.npz")
        disk.sync(self.views)
        disk.sync(self.path)

    def _stage(self, change: Change, sequence: int) -> dict[str, Views]:
        """Write the new records where they do not count yet, and return their views by id."""
        alone = _is_one_record(change)

        def write(put: Put) -> Views:
            path = self._temporary if alone else self._staging / f"{put.entry.id}.npz"
            disk.write(path, records.encode_person(put.entry, put.crops, sequence))
            return put.views

        try:
            if not alone:
                self._staging.mkdir(0o700)
            views = {put.entry.id: write(put) for put in change.put}
            if not alone:
                people = self.expected.union(views).difference(change.drop)
                manifest = Manifest(sequence, people, list(change.drop))
                disk.write(self._staging / MANIFEST, manifest.encode())
                disk.sync(self._staging)
        except Exception:
            with suppress(OSError):
                disk.remove(self._staging)
            raise
        return views

    def _finish(self) -> None:
        """Carry out the pending change. Any part of this may have been done before."""
        disk.sync(self.path)
        manifest = self.pending / MANIFEST
        if manifest.exists():
            dropped = Manifest.read(manifest).dropped
            for person in sorted(record_ids(self.pending)):
                (self.pending / f"{person}.npz").replace(self.people / f"{person}.npz")
            for person in dropped:
                disk.remove(self.people / f"{person}.npz")
            disk.sync(self.people)
            manifest.replace(self.manifest)
        disk.remove(self.pending)
        disk.sync(self.path)

    def _erase_set_aside(self, change: Change) -> None:
        markers = change.erased_markers()
        for path in list(self.damaged.glob("*.npz")) if markers else ():
            data = path.read_bytes()
            if any(marker in data for marker in markers):
                disk.remove(path)
                disk.sync(self.damaged)


def _is_one_record(change: Change) -> bool:
    """Whether renaming one file commits the change, so that it needs no staging folder."""
    return isinstance(change.put, Collection) and len(change.put) == 1 and not change.drop


def record_ids(*folders: Path) -> set[str]:
    """List the ids of the records in folders, ignoring hidden files of macOS and editors."""
    return {p.stem for folder in folders for p in folder.glob("[!.]*.npz") if p.name != MANIFEST}
