"""Reads and writes one gallery's rows. The lock on its own row puts its changes in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

from storage import integrity, records
from storage.errors import GalleryNotFound
from storage.postgres.database import Database
from storage.records import PersonRecord, Views
from storage.store import Change, Changes, Head

PEOPLE_PER_QUERY = 200
MAX_HISTORY_CHANGES = 1000  # a replica that is further behind reads the whole gallery again

HEADS = """
    select g.name, g.token, g.sequence, h.id from facecca_galleries g
    left join facecca_history h on h.gallery = g.name and h.sequence = g.sequence
"""
# Takes a gallery's name and id, so that nothing reaches a later gallery of the same name.
THIS_GALLERY = "(select name from facecca_galleries where name = %s and token = %s)"
# Takes a gallery's name, a sequence number and a change's id. False if a failover lost that change.
IN_HISTORY = """
    (select id from facecca_history where gallery = %s and sequence = %s) is not distinct from %s
"""
# One statement, so that the head and the rows are of one moment.
CHANGES_SINCE = f"""
    select head.*, {IN_HISTORY}, p.id, p.header from ({HEADS} where g.name = %s) head
    left join facecca_people p on p.gallery = head.name and p.sequence > %s
"""
# A person whose row is lost comes with no header.
EVERYONE = f"""
    select head.*, everyone.* from ({HEADS} where g.name = %s) head left join (
        select id, header from (select id from facecca_manifest where gallery = %s) listed
        full join (select * from facecca_people where gallery = %s) p using (id)
        where header is not null or record is not null or sequence is null
    ) everyone on true
"""
PUT = """
    insert into facecca_people values (%s, %s, %s, %s, %s, %s) on conflict (gallery, id) do update
    set (sequence, header, record, views)
        = (excluded.sequence, excluded.header, excluded.record, excluded.views)
"""
LIST = "insert into facecca_manifest select %s, unnest(%s::text[]) on conflict do nothing"
VIEWS = f"select id, views from facecca_people where gallery = {THIS_GALLERY} and id = any(%s)"
DROP = """
    insert into facecca_people select %s, unnest(%s::text[]), %s on conflict (gallery, id) do update
    set (sequence, header, record, views) = (excluded.sequence, null, null, null)
"""
ERASE_SET_ASIDE = """
    delete from facecca_damaged using unnest(%s::bytea[]) marker
    where gallery = %s and position(marker in record) > 0
"""
SAVE_VIEWS = f"""
    update facecca_people set views = %s
    where gallery = {THIS_GALLERY} and id = %s and sequence <= %s and {IN_HISTORY}
"""
# `for share` waits for a writer and then looks again, so a deletion cannot slip in between.
SAVE_CHECKPOINT = f"""
    insert into facecca_checkpoints
    select name, %s from facecca_galleries
    where name = %s and token = %s and sequence = %s and {IN_HISTORY} for share
    on conflict (gallery) do update set data = excluded.data
"""


class GalleryRows:
    """Implements `GalleryStore` on PostgreSQL."""

    def __init__(self, database: Database, name: str, id: str) -> None:
        self.name, self.id = name, id
        self._database, self._run = database, database.run

    def head(self) -> Head:
        return self._own_head(self._run(f"{HEADS} where g.name = %s", (self.name,), quick=True))

    def changes(self, since: Head | None, only: str | None = None) -> Changes:
        if since and since.gallery_id == self.id:
            rows = self._run(CHANGES_SINCE, (*self._in_history(since), self.name, since.sequence))
            head, follows = self._own_head(rows), rows[0][4]
            if follows and head.sequence >= since.sequence:
                changed = [(person, header) for *_, person, header in rows if header is not None]
                dropped = [person for *_, person, header in rows if person and header is None]
                return Changes(head, False, self._load(changed, only), dropped)
        head, everyone = self._everyone()
        return Changes(head, True, self._load(everyone, only), [])

    def size_if_exclusive(self) -> None:
        return None

    def read_views(self, person: str) -> Views | None:
        rows = self._run(VIEWS, (self.name, self.id, [person]))
        return next((records.decode_views(data) for _, data in rows), None)

    def read(self, person: str) -> bytes | None:
        sql = f"select record from facecca_people where gallery = {THIS_GALLERY} and id = %s"
        return next((record for (record,) in self._run(sql, (self.name, self.id, person))), None)

    def place(self, person: str) -> str:
        return f"The row ({self.name}, {person}) of facecca_people"

    @contextmanager
    def locked(self) -> Iterator[Head]:
        with self._database.transaction():
            # The head is read afterwards, to see the history of the writer who was waited for.
            self._run("select from facecca_galleries where name = %s for update", (self.name,))
            yield self.head()

    def commit(self, change: Change) -> Head:
        head = self._next_head()
        listed = []
        for entry, crops, views in change.put:
            header = records.encode_person(entry, {}, head.sequence)
            record = records.encode_person(entry, crops, head.sequence)
            derived = records.encode_views(views)
            self._run(PUT, (self.name, entry.id, head.sequence, header, record, derived))
            listed.append(entry.id)
        if listed:
            self._run(LIST, (self.name, listed))
        if dropped := list(change.drop):
            self._run(DROP, (self.name, dropped, head.sequence))
            sql = "delete from facecca_manifest where gallery = %s and id = any(%s)"
            self._run(sql, (self.name, dropped))
        if change.erases:
            self._run("delete from facecca_checkpoints where gallery = %s", (self.name,))
        if markers := change.erased_markers():
            self._run(ERASE_SET_ASIDE, (markers, self.name))
        return head

    def save_views(self, person: str, views: Views, head: Head) -> None:
        row = self.name, self.id, person, head.sequence
        self._run(SAVE_VIEWS, (records.encode_views(views), *row, *self._in_history(head)))

    def checkpoint(self) -> bytes | None:
        sql = f"select data from facecca_checkpoints where gallery = {THIS_GALLERY}"
        return next((data for (data,) in self._run(sql, (self.name, self.id))), None)

    def save_checkpoint(self, data: bytes, head: Head) -> None:
        row = self.name, head.gallery_id, head.sequence
        self._run(SAVE_CHECKPOINT, (data, *row, *self._in_history(head)))

    def headers(self) -> Iterator[tuple[str, bytes | None]]:
        return iter(self._everyone()[1])

    def set_aside(self, person: str) -> str:
        self._run(
            "insert into facecca_damaged select gallery, id, record from facecca_people "
            "where gallery = %s and id = %s",
            (self.name, person),
        )
        return "the table facecca_damaged"

    def _own_head(self, rows: Sequence[Sequence[object]]) -> Head:
        """Return the head that a query's rows start with, or raise if this gallery is gone."""
        match rows:
            case [[_, self.id, int(sequence), str() | None as change_id, *_], *_]:
                return Head(self.id, sequence, change_id)
        raise GalleryNotFound(self.name)

    def _in_history(self, head: Head) -> tuple[str, int, str | None]:
        return self.name, head.sequence, head.change_id

    def _next_head(self) -> Head:
        sql = "update facecca_galleries set sequence = sequence + 1 where name = %s"
        [(sequence,)] = self._run(f"{sql} returning sequence", (self.name,))
        head = Head(self.id, sequence, str(uuid4()))
        self._run("insert into facecca_history values (%s, %s, %s)", self._in_history(head))
        sql = "delete from facecca_history where gallery = %s and sequence < %s"
        self._run(sql, (self.name, sequence - MAX_HISTORY_CHANGES))
        return head

    def _everyone(self) -> tuple[Head, list[tuple[str, bytes | None]]]:
        rows = self._run(EVERYONE, (self.name,) * 3)
        return self._own_head(rows), [(person, header) for *_, person, header in rows if person]

    def _load(
        self, headers: Sequence[tuple[str, bytes | None]], only: str | None
    ) -> list[tuple[PersonRecord, Views | None]]:
        """Add each person's views, a few people at a time for memory's sake.

        Views name their faces, so any that are newer than the header show as not fitting it.
        """
        entries, people = integrity.survey(self, headers).sound_entries(), []
        for start in range(0, len(entries), PEOPLE_PER_QUERY):
            some = entries[start : start + PEOPLE_PER_QUERY]
            ids = [entry.id for entry in some]
            views: dict[str, bytes | None] = dict(self._run(VIEWS, (self.name, self.id, ids)))
            people += [(entry, records.decode_views(views.get(entry.id), only)) for entry in some]
        return people
