"""Keeps the galleries in a data folder that one process owns."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from storage.errors import Damaged, DiskFailure, GalleryNotFound, InUse
from storage.files import disk
from storage.files.folder import GalleryFolder
from storage.files.manifest import MANIFEST, Manifest
from storage.files.service_file import ServiceFile
from storage.store import CHECK_HINT, Damage, Head

GALLERIES = "galleries"  # the kind of service record that holds each gallery's id, by its name
DELETED_PREFIX = ".deleted-"


class FileStore:
    """Implements `Store`. It reads nothing until used, so that a damaged folder can be checked."""

    def __init__(self, path: Path) -> None:
        self._path, self._galleries = path, path / "galleries"
        self._service_path = path / "service.npz"
        self._service: ServiceFile | None = None
        self._folders: dict[str, GalleryFolder] = {}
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

    def galleries(self) -> dict[str, Head]:
        self._opened()
        heads = {}
        for name, folder in self._folders.copy().items():
            with suppress(GalleryNotFound):
                heads[name] = folder.head()
        return heads

    def gallery(self, name: str) -> GalleryFolder:
        self._opened()
        if folder := self._folders.get(name):
            return folder
        raise GalleryNotFound(name)

    def create_gallery(self, name: str) -> bool:
        service = self._opened()
        with self._lock, disk.reporting():
            if name in self._folders:
                return False
            self._finish_deletions(service)
            disk.make_folder(self._galleries / name)
            self._register(service, name)
            return True

    def delete_gallery(self, name: str) -> None:
        service = self._opened()
        with disk.reporting():
            self._finish_deletions(service)  # so that "not found" also means "erased"
            folder = self.gallery(name)
            # The gallery's lock first, or waiting for its writers would hold up other galleries.
            with folder.lock, self._lock:
                if folder.deleted:
                    raise GalleryNotFound(name)
                # This rename is the moment at which the gallery, and so its keys, cease to be.
                folder.path.replace(self._trash(folder.id))
                folder.deleted = True
                del self._folders[name]
            self._finish_deletions(service)

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        return self._opened().of_kind(kind)

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        self._opened().put(kind, name, value)

    def replace_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        if name in self.records(kind):
            self.put_record(kind, name, value)

    def delete_record(self, kind: str, name: str) -> bool:
        return self._opened().delete(kind, name)

    def check(self, set_aside: bool = False) -> list[Damage]:
        with self._lock, disk.reporting():
            found = list(self._open(set_aside))
            if self._service is None:  # the galleries can be read without their ids
                self._folders = {n: GalleryFolder(self._galleries / n, "") for n in self._names()}
            for _, folder in sorted(self._folders.items()):
                found += folder.check(set_aside)
        return found

    def close(self) -> None:
        self._owner.release()

    def _opened(self) -> ServiceFile:
        """Open the store at first use, and return the service's records. Raises Damaged."""
        if self._service is None:
            with self._lock, disk.reporting():
                problems = [] if self._service else [each.problem for each in self._open(False)]
                if self._service is None:
                    raise Damaged("\n".join([*problems, CHECK_HINT]))
        return self._service

    def _open(self, set_aside: bool) -> Iterator[Damage]:
        """Yields what is wrong outside the galleries' folders. If nothing is, the store is open."""
        self._service = None
        try:
            service = self._read_service_file()
        except Damaged as error:
            yield Damage(str(error), self._replace_service_file() if set_aside else None)
            if not set_aside:
                return
            service = self._read_service_file()
        with suppress(DiskFailure):  # a full disk must not stop the start
            self._finish_deletions(service)

        ids = {name: record["id"] for name, record in service.of_kind(GALLERIES).items()}
        deleted = {name for name, id in ids.items() if self._trash(id).exists()}
        lost = sorted(ids.keys() - self._names() - deleted)
        for name in lost:
            if set_aside:
                service.delete(GALLERIES, name)
            repair = "The gallery is deleted, with its keys." if set_aside else None
            yield Damage(f"{self._galleries / name} is missing.", repair)
        if lost and not set_aside:
            return

        self._folders = {}
        for name in self._names():
            if name in ids.keys() - deleted:
                self._folders[name] = GalleryFolder(self._galleries / name, ids[name])
            else:
                self._register(service, name)
        self._service = service

    def _trash(self, gallery_id: str) -> Path:
        """Return where a deleted gallery's folder waits until it has been removed."""
        return self._galleries / f"{DELETED_PREFIX}{gallery_id}"

    def _names(self) -> set[str]:
        return {folder.name for folder in self._galleries.glob("[a-z0-9]*") if folder.is_dir()}

    def _read_service_file(self) -> ServiceFile:
        if not self._service_path.exists():
            # It is written before the first list of people, so such a list shows that it is lost.
            for name in self._names():
                if Manifest.lists_people(self._galleries / name / MANIFEST):
                    raise Damaged(f"{self._service_path} is missing.")
        return ServiceFile(self._service_path)

    def _replace_service_file(self) -> str:
        path = self._service_path
        kept = path.exists() and disk.set_aside(path, self._path / "damaged")
        disk.remove(path)
        ServiceFile(path).create()
        where = f" The old one is kept in {kept}." if kept else ""
        return f"It is written anew, with no keys but the owner's.{where}"

    def _register(self, service: ServiceFile, name: str) -> None:
        """Give an id to a folder that has none: a new one, or one of format 1."""
        folder = GalleryFolder(self._galleries / name, str(uuid4()))
        service.create()
        folder.ensure_manifest()
        service.put(GALLERIES, name, {"id": folder.id})
        self._folders[name] = folder

    def _finish_deletions(self, service: ServiceFile) -> None:
        """Remove the files of deleted galleries, which frees a full disk, and then their ids."""
        with self._lock:
            for deleted in list(self._galleries.glob(f"{DELETED_PREFIX}*")):
                # The rename must last before the files go, or half a gallery could come back.
                disk.sync(self._galleries)
                for path in list(deleted.iterdir()):
                    disk.remove(path)
                disk.sync(deleted)
                for name, record in service.of_kind(GALLERIES).items():
                    if deleted == self._trash(record["id"]):
                        service.delete(GALLERIES, name)
                disk.remove(deleted)
