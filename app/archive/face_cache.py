"""Keeps the faces found in a pile of photos in SQLite, so that each photo is analysed once."""

import hashlib
import io
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from model.arrays import Array
from model.recognition.grouping import PileFace

COMMIT_SECONDS = 1  # the most work that `kill -9` loses
SCHEMA = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS settings (description TEXT);
    CREATE TABLE IF NOT EXISTS written_sheets (digest TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
    CREATE TABLE IF NOT EXISTS photos (id INTEGER PRIMARY KEY, digest TEXT UNIQUE);
    CREATE TABLE IF NOT EXISTS faces (
        photo INTEGER REFERENCES photos ON DELETE CASCADE, position INTEGER,
        poor INTEGER, damaged INTEGER, matrix BLOB, thumbnail BLOB, UNIQUE (photo, position)
    );
    PRAGMA foreign_keys = ON;
"""


class FoundFace(NamedTuple):
    position: int
    """Its index among the photo's faces, 0 being the largest."""
    poor: bool
    damaged: bool
    matrix: Array
    thumbnail: bytes


class StoredFace(NamedTuple):
    id: int
    digest: str
    position: int
    damaged: bool


class FaceCache:
    """A photo is known by the digest of its bytes, so copies and moved files share its faces."""

    def __init__(self, file: Path) -> None:
        file.touch(0o600)  # SQLite gives its journal the same mode
        self._database = sqlite3.connect(file)
        self._database.executescript(SCHEMA)
        self._committed = time.monotonic()

    def close(self) -> None:
        self._database.close()

    def use_settings(self, description: str) -> None:
        """Forget the faces if they were found with other settings."""
        if self._database.execute("SELECT * FROM settings").fetchall() != [(description,)]:
            with self._database:
                for table in ("settings", "files", "photos"):
                    self._database.execute(f"DELETE FROM {table}")
                self._database.execute("INSERT INTO settings VALUES (?)", [description])

    def files(self) -> dict[Path, tuple[str, str]]:
        """Map each file to its stamp and digest when it was last read."""
        rows = self._database.execute("SELECT path, stamp, digest FROM files")
        return {Path(os.fsdecode(path)): (stamp, digest) for path, stamp, digest in rows}

    def add(self, file: Path, stamp: str, digest: str, faces: Iterable[FoundFace]) -> None:
        """Record a file and, if no copy of it is known, its faces."""
        execute = self._database.execute
        photo = execute("INSERT OR IGNORE INTO photos (digest) VALUES (?)", [digest])
        for face in faces if photo.rowcount else ():
            np.save(matrix := io.BytesIO(), face.matrix)
            row = face.position, face.poor, face.damaged, matrix.getvalue(), face.thumbnail
            execute("INSERT INTO faces VALUES (?, ?, ?, ?, ?, ?)", [photo.lastrowid, *row])
        execute("REPLACE INTO files VALUES (?, ?, ?)", [bytes(file), stamp, digest])
        if time.monotonic() > self._committed + COMMIT_SECONDS:
            self._database.commit()
            self._committed = time.monotonic()

    def keep_only(self, files: Iterable[Path]) -> None:
        """Erase what is known of any other photos, and commit."""
        gone = ([bytes(file)] for file in self.files().keys() - files)
        with self._database:
            self._database.executemany("DELETE FROM files WHERE path = ?", gone)
            self._database.execute(
                "DELETE FROM photos WHERE digest NOT IN (SELECT digest FROM files)"
            )

    def faces(self) -> list[StoredFace]:
        """List the faces, in an order that does not depend on when they were added."""
        rows = self._database.execute(
            "SELECT faces.rowid, digest, position, damaged FROM photos JOIN faces ON photo = id "
            "ORDER BY digest, position"
        )
        return [StoredFace(*row) for row in rows]

    def load_for_grouping(self, faces: Iterable[StoredFace]) -> Iterator[PileFace]:
        """Load the faces one at a time, in the form that `group_faces` takes."""
        for face in faces:
            photo, matrix, poor = self._columns(face, "photo, matrix, poor")
            yield PileFace(photo, np.load(io.BytesIO(matrix)), bool(poor), bool(face.damaged))

    def thumbnail(self, face: StoredFace) -> bytes:
        return bytes(self._columns(face, "thumbnail")[0])

    def note_sheet(self, content: bytes) -> None:
        """Remember a groups.csv that is about to be written, to tell it from an edited one."""
        with self._database:
            self._database.execute("REPLACE INTO written_sheets VALUES (?)", [_digest(content)])

    def wrote_sheet(self, content: bytes) -> bool:
        query = "SELECT 1 FROM written_sheets WHERE digest = ?"
        return bool(self._database.execute(query, [_digest(content)]).fetchone())

    def _columns(self, face: StoredFace, names: str) -> tuple[Any, ...]:
        query = f"SELECT {names} FROM faces WHERE rowid = ?"
        return tuple(self._database.execute(query, [face.id]).fetchone())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
