"""The store that replicas share: the same npz records, as rows in PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import uuid4

from psycopg.types.json import Json

from storage import npz, records
from storage.database import Database
from storage.errors import Damaged, GalleryNotFound
from storage.records import Entry, Views
from storage.store import CHECK_HINT, Change, Changes, Damage, Head

# A deleted person leaves a row with only an id and a sequence number, for replicas to catch up by.
# `header` is the record without its crops. JPEGs and floats do not compress, hence `external`.
SCHEMA = """
    create table facecca_galleries (
        name text primary key, token text not null, sequence bigint not null default 0);
    create table facecca_people (
        gallery text references facecca_galleries on delete cascade, id text,
        sequence bigint not null, header bytea, record bytea, views bytea,
        primary key (gallery, id));
    create index on facecca_people (gallery, sequence);
    create table facecca_checkpoints (
        gallery text primary key references facecca_galleries on delete cascade,
        data bytea not null);
    create table facecca_damaged (
        gallery text references facecca_galleries on delete cascade, id text, record bytea);
    create table facecca_records (
        kind text, name text, value json not null, primary key (kind, name));
    alter table facecca_people alter record set storage external, alter views set storage external;
    alter table facecca_checkpoints alter data set storage external
"""
# One statement, so that the head and the rows are of one moment.
CHANGES = """
    select g.token, g.sequence, p.id, p.header
    from facecca_galleries g left join facecca_people p on p.gallery = g.name and p.sequence > %s
    where g.name = %s
"""
PUT = """
    insert into facecca_people values (%s, %s, %s, %s, %s, %s) on conflict (gallery, id) do update
    set (sequence, header, record, views)
        = (excluded.sequence, excluded.header, excluded.record, excluded.views)
"""
DROP = """
    update facecca_people set sequence = %s, header = null, record = null, views = null
    where gallery = %s and id = any(%s)
"""
# `for share` waits for a writer and then looks again, so a deletion cannot slip in between.
SAVE_CHECKPOINT = """
    insert into facecca_checkpoints
    select name, %s from facecca_galleries
    where name = %s and token = %s and sequence = %s for share
    on conflict (gallery) do update set data = excluded.data
"""
PEOPLE_A_QUERY = 200


class PostgresStore:
    """A `Store`. The lock on a gallery's row puts its changes in order."""

    def __init__(self, url: str) -> None:
        self._database = Database(url)
        self._run = self._database.run
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            with self._database.transaction():
                self._run("select pg_advisory_xact_lock(hashtext('facecca'))")
                # Asked of the catalogue itself, as a cached answer could predate the lock.
                if not self._run(
                    "select 1 from pg_tables "
                    "where schemaname = current_schema and tablename = 'facecca_records'"
                ):
                    self._run(SCHEMA)
                    self.put_record("service", "format", {"version": npz.FORMAT})
            npz.check_format(self.records("service")["format"]["version"], "The database")
            on_failure.pop_all()

    def galleries(self) -> dict[str, Head]:
        rows = self._run("select name, token, sequence from facecca_galleries", quick=True)
        return {name: Head(token, sequence) for name, token, sequence in rows}

    def create_gallery(self, gallery: str) -> bool:
        sql = "insert into facecca_galleries values (%s, %s) on conflict do nothing returning name"
        return bool(self._run(sql, (gallery, str(uuid4()))))

    def delete_gallery(self, gallery: str) -> None:
        with self.locked(gallery):
            self._run("delete from facecca_galleries where name = %s", (gallery,))

    def head(self, gallery: str) -> Head:
        return self._head(gallery, lock=False)

    def changes(self, gallery: str, since: Head | None) -> Changes:
        rows = self._run(CHANGES, (since.sequence if since else -1, gallery))
        if not rows:
            raise GalleryNotFound(gallery)
        head = Head(*rows[0][:2])
        if since and (head.token != since.token or head.sequence < since.sequence):
            return self.changes(gallery, None)
        try:
            entries = [
                records.decode_entry(header, person, _place(gallery, person))[0]
                for _, _, person, header in rows
                if header is not None
            ]
        except Damaged as error:
            raise Damaged(f"{error}\n{CHECK_HINT}") from None
        drop = [person for _, _, person, header in rows if since and person and header is None]
        return Changes(head, since is None, list(self._with_views(gallery, entries)), drop)

    def read(self, gallery: str, person: str) -> bytes | None:
        sql = "select record from facecca_people where gallery = %s and id = %s"
        return next((record for (record,) in self._run(sql, (gallery, person))), None)

    @contextmanager
    def locked(self, gallery: str) -> Iterator[Head]:
        with self._database.transaction():
            yield self._head(gallery, lock=True)

    def commit(self, gallery: str, change: Change) -> Head:
        sql = "update facecca_galleries set sequence = sequence + 1 where name = %s returning *"
        [(_, token, sequence)] = self._run(sql, (gallery,))
        for entry, crops, views in change.put:
            header = records.encode_person(entry, {}, sequence)
            record = records.encode_person(entry, crops, sequence)
            self._run(
                PUT, (gallery, entry.id, sequence, header, record, records.encode_views(views))
            )
        if change.drop:
            self._run(DROP, (sequence, gallery, list(change.drop)))
        if change.erases:
            self._run("delete from facecca_checkpoints where gallery = %s", (gallery,))
        if change.forgotten:
            self._run(
                "delete from facecca_damaged using unnest(%s::bytea[]) marker "
                "where gallery = %s and position(marker in record) > 0",
                ([records.label_marker(label) for label in change.forgotten], gallery),
            )
        return Head(token, sequence)

    def save_views(self, gallery: str, person: str, views: Views, head: Head) -> None:
        self._run(
            "update facecca_people set views = %s "
            "where gallery = %s and id = %s and sequence <= %s",
            (records.encode_views(views), gallery, person, head.sequence),
        )

    def checkpoint(self, gallery: str) -> bytes | None:
        rows = self._run("select data from facecca_checkpoints where gallery = %s", (gallery,))
        return next((data for (data,) in rows), None)

    def save_checkpoint(self, gallery: str, data: bytes, head: Head) -> None:
        self._run(SAVE_CHECKPOINT, (data, gallery, *head))

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        sql = "select name, value from facecca_records where kind = %s"
        return dict(self._run(sql, (kind,), quick=True))

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        self._run(
            "insert into facecca_records values (%s, %s, %s) "
            "on conflict (kind, name) do update set value = excluded.value",
            (kind, name, Json(value)),
        )

    def delete_record(self, kind: str, name: str) -> bool:
        sql = "delete from facecca_records where kind = %s and name = %s returning name"
        return "\0" not in name and bool(self._run(sql, (kind, name)))

    def check(self, set_aside: bool = False) -> list[Damage]:
        found = []
        people = self._run("select gallery, id from facecca_people order by gallery, id")
        for gallery, person in people:
            try:
                self._read_whole(gallery, person)
            except Damaged as error:
                moved_to = self._set_aside(gallery, person) if set_aside else None
                found.append(Damage.of(error, _place(gallery, person), moved_to))
        return found

    def close(self) -> None:
        self._database.close()

    def _head(self, gallery: str, *, lock: bool) -> Head:
        sql = "select token, sequence from facecca_galleries where name = %s"
        # No text in PostgreSQL can hold a NUL, and asking for one is an error.
        if "\0" not in gallery:
            for row in self._run(f"{sql} for update" if lock else sql, (gallery,), quick=not lock):
                return Head(*row)
        raise GalleryNotFound(gallery)

    def _with_views(
        self, gallery: str, entries: Sequence[Entry]
    ) -> Iterator[tuple[Entry, Views | None]]:
        """A few people at a time, for memory's sake. Views name their faces, so newer ones show."""
        sql = "select id, views from facecca_people where gallery = %s and id = any(%s)"
        for start in range(0, len(entries), PEOPLE_A_QUERY):
            some = entries[start : start + PEOPLE_A_QUERY]
            ids = [entry.id for entry in some]
            views: dict[str, bytes | None] = dict(self._run(sql, (gallery, ids)))
            yield from ((entry, records.decode_views(views.get(entry.id))) for entry in some)

    def _read_whole(self, gallery: str, person: str) -> None:
        sql = (
            "select header, record from facecca_people "
            "where gallery = %s and id = %s and header is not null"
        )
        for header, record in self._run(sql, (gallery, person)):
            records.decode_entry(header, person, _place(gallery, person))
            records.decode_person(record or b"", person, _place(gallery, person))

    def _set_aside(self, gallery: str, person: str) -> str:
        with self.locked(gallery):
            self._run(
                "insert into facecca_damaged select gallery, id, record from facecca_people "
                "where gallery = %s and id = %s",
                (gallery, person),
            )
            self.commit(gallery, Change(drop=[person], erases=True))
        return "the table facecca_damaged"


def _place(gallery: str, person: str) -> str:
    return f"The row ({gallery}, {person}) of facecca_people"
