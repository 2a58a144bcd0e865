"""The default store: npz files in a data folder that one process owns."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from storage import disk, npz
from storage.errors import Damaged, GalleryNotFound, InUse
from storage.folder import Folder
from storage.records import Views
from storage.store import CHECK_HINT, Change, Changes, Damage, Head

Records = dict[str, dict[str, dict[str, Any]]]


class FileStore:
    """A `Store`. Opening it reads no record, so that a damaged folder can still be checked."""

    def __init__(self, path: Path) -> None:
        self._path, self._galleries = path, path / "galleries"
        self._records_file = path / "service.npz"
        self._records: Records | None = None
        self._lock = threading.RLock()
        self._owner = FileLock(path / "lock", mode=0o600, thread_local=False)
        with disk.reporting():
            disk.make_folder(path)
            try:
                self._owner.acquire(blocking=False)
            except Timeout:
                raise InUse(
                    f"Another facecca process is using {path}. Stop it, or use another folder."
                ) from None
            disk.make_folder(self._galleries)
            self._empty_trash()
            self._folders = {
                folder.name: Folder(folder)
                for folder in self._galleries.glob("[a-z0-9]*")
                if folder.is_dir()
            }

    def galleries(self) -> dict[str, Head]:
        heads = {}
        for name in self._folders.copy():
            with suppress(GalleryNotFound):
                heads[name] = self.head(name)
        return heads

    def create_gallery(self, gallery: str) -> bool:
        with self._lock, disk.reporting():
            new = gallery not in self._folders
            if new:
                (self._galleries / gallery).mkdir(0o700)
                self._folders[gallery] = Folder(self._galleries / gallery)
            disk.sync(self._galleries)
            return new

    def delete_gallery(self, gallery: str) -> None:
        with self._lock, disk.reporting():
            self._empty_trash()
            folder = self._folder(gallery)
            with folder.lock:
                folder.path.replace(self._galleries / f".deleted-{uuid4()}")
                folder.deleted = True
                del self._folders[gallery]
            self._empty_trash()

    def head(self, gallery: str) -> Head:
        with disk.reporting():
            return self._folder(gallery).head

    def changes(self, gallery: str, since: Head | None) -> Changes:
        with disk.reporting():
            return self._folder(gallery).changes(since)

    def read(self, gallery: str, person: str) -> bytes | None:
        with disk.reporting():
            return self._folder(gallery).read(person)

    @contextmanager
    def locked(self, gallery: str) -> Iterator[Head]:
        with disk.reporting(), self._folder(gallery).locked() as head:
            yield head

    def commit(self, gallery: str, change: Change) -> Head:
        with disk.reporting():
            return self._folder(gallery).commit(change)

    def save_views(self, gallery: str, person: str, views: Views, head: Head) -> None:
        self._folder(gallery).save_views(person, views, head)

    def checkpoint(self, gallery: str) -> bytes | None:
        with disk.reporting():
            return self._folder(gallery).checkpoint()

    def save_checkpoint(self, gallery: str, data: bytes, head: Head) -> None:
        with disk.reporting():
            self._folder(gallery).save_checkpoint(data, head)

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        return self._all_records().get(kind, {})

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        with self._lock:
            self._save_records(kind, {**self.records(kind), name: value})

    def delete_record(self, kind: str, name: str) -> bool:
        with self._lock:
            remaining = dict(self.records(kind))
            if remaining.pop(name, None) is None:
                return False
            self._save_records(kind, remaining)
            return True

    def check(self, set_aside: bool = False) -> list[Damage]:
        found = []
        with self._lock, disk.reporting():
            try:
                self._read_records()
            except Damaged as error:
                moved_to = None
                if set_aside:
                    moved_to = str(disk.set_aside(self._records_file, self._path / "damaged"))
                found.append(Damage.of(error, str(self._records_file), moved_to))
            for _, folder in sorted(self._folders.items()):
                found += folder.check(set_aside)
        return found

    def close(self) -> None:
        self._owner.release()

    def _folder(self, gallery: str) -> Folder:
        if folder := self._folders.get(gallery):
            return folder
        raise GalleryNotFound(gallery)

    def _empty_trash(self) -> None:
        for deleted in list(self._galleries.glob(".deleted-*")):
            # The rename must last before the files go, or half a gallery could come back.
            disk.sync(self._galleries)
            disk.remove(deleted)
        disk.sync(self._galleries)

    def _all_records(self) -> Records:
        if self._records is None:
            with self._lock, disk.reporting():
                try:
                    self._records = self._read_records()
                except Damaged as error:
                    raise Damaged(f"{error}\n{CHECK_HINT}") from None
        return self._records

    def _read_records(self) -> Records:
        data = disk.read(self._records_file)
        if data is None:
            return {}
        with npz.reading(data, str(self._records_file)) as file:
            return dict(file.header["records"])

    def _save_records(self, kind: str, named: dict[str, dict[str, Any]]) -> None:
        records = {**self._all_records(), kind: named}
        temporary = self._path / "service.tmp"
        with disk.reporting():
            disk.write(temporary, npz.encode({"records": records}))
            temporary.replace(self._records_file)
            self._records = records
            disk.sync(self._path)
