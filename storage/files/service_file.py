"""Reads and writes `service.npz`, which holds the small records that belong to no gallery."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from storage import npz
from storage.files import disk
from storage.store import STORE_FORMAT

RecordsByName = Mapping[str, dict[str, Any]]


class ServiceFile:
    """Holds records by kind and name. They are read once, and written whole at each change."""

    def __init__(self, path: Path) -> None:
        """Read the file, or raise Damaged. A file that is not there has no records."""
        self._path = path
        self._lock = threading.Lock()
        self._records: dict[str, RecordsByName] = {}
        if (data := disk.read(path)) is not None:
            with npz.reading(data, str(path), STORE_FORMAT) as file:
                self._records = dict(file.header["records"])

    def of_kind(self, kind: str) -> RecordsByName:
        return self._records.get(kind, {})

    def put(self, kind: str, name: str, value: dict[str, Any]) -> None:
        with self._lock:
            self._save({**self._records, kind: {**self.of_kind(kind), name: value}})

    def delete(self, kind: str, name: str) -> bool:
        with self._lock:
            remaining = dict(self.of_kind(kind))
            if remaining.pop(name, None) is None:
                return False
            self._save({**self._records, kind: remaining})
            return True

    def create(self) -> None:
        """Write the file if it is not there yet."""
        with self._lock:
            if not self._path.exists():
                self._save(self._records)

    def _save(self, records: dict[str, RecordsByName]) -> None:
        temporary = self._path.with_suffix(".tmp")
        with disk.reporting():
            disk.write(temporary, npz.encode({"format": STORE_FORMAT, "records": records}))
            temporary.replace(self._path)
            self._records = records
            disk.sync(self._path.parent)
