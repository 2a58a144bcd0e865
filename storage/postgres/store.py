"""Keeps the galleries in PostgreSQL, so that replicas can share them."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from psycopg.types.json import Json

from storage import integrity
from storage.errors import GalleryNotFound
from storage.postgres import schema
from storage.postgres.database import Database
from storage.postgres.rows import HEADS, GalleryRows
from storage.store import Damage, Head


class PostgresStore:
    """Implements `Store`, and creates or upgrades its tables when it is made."""

    def __init__(self, url: str) -> None:
        self._database = Database(url)
        self._run = self._database.run
        try:
            schema.migrate(self._database)
        except BaseException:
            self.close()
            raise

    def galleries(self) -> dict[str, Head]:
        return {name: Head(*head) for name, *head in self._run(HEADS, quick=True)}

    def gallery(self, name: str) -> GalleryRows:
        # No text in PostgreSQL can hold a NUL, and asking for one is an error.
        if "\0" not in name:
            sql = "select token from facecca_galleries where name = %s"
            for (id,) in self._run(sql, (name,), quick=True):
                return GalleryRows(self._database, name, id)
        raise GalleryNotFound(name)

    def create_gallery(self, name: str) -> bool:
        sql = "insert into facecca_galleries values (%s, %s) on conflict do nothing returning name"
        return bool(self._run(sql, (name, str(uuid4()))))

    def delete_gallery(self, name: str) -> None:
        with self.gallery(name).locked():
            self._run("delete from facecca_galleries where name = %s", (name,))

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        sql = "select name, value from facecca_records where kind = %s"
        return dict(self._run(sql, (kind,), quick=True))

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        self._run(schema.PUT_RECORD, (kind, name, Json(value)))

    def replace_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        sql = "update facecca_records set value = %s where kind = %s and name = %s"
        self._run(sql, (Json(value), kind, name))

    def delete_record(self, kind: str, name: str) -> bool:
        sql = "delete from facecca_records where kind = %s and name = %s returning name"
        return "\0" not in name and bool(self._run(sql, (kind, name)))

    def check(self, set_aside: bool = False) -> list[Damage]:
        galleries = map(self.gallery, sorted(self.galleries()))
        return [damage for each in galleries for damage in integrity.check(each, set_aside)]

    def close(self) -> None:
        self._database.close()
