"""Backing a gallery up while it serves."""

from collections.abc import Iterator

from app.service.keeper import Keeper
from app.service.snapshot import Snapshot
from storage import records
from storage.archive import ArchiveWriter
from storage.records import Entry, Views

LAST_PEOPLE = 50
"""Writers wait for a backup only while it reads so many records, at most."""


def stream(keeper: Keeper) -> Iterator[bytes]:
    """Send everyone, then whoever changed meanwhile: the gallery as it is when the backup ends.

    Holding on to an earlier state instead would keep erased people on disk for as long as a
    download takes.
    """
    archive = ArchiveWriter()
    sent: dict[str, Entry] = {}

    def unsent(snapshot: Snapshot) -> list[Entry]:
        return [entry for entry in snapshot.roster.people.values() if sent.get(entry.id) != entry]

    def piece(snapshot: Snapshot, entry: Entry) -> bytes:
        record = keeper.store.read(keeper.name, entry.id)
        if record is None:
            return b""
        sent[entry.id], _ = records.decode_person(record, entry.id, keeper.loader.place(entry.id))
        views = None
        if sent[entry.id] == entry and entry.faces:
            arrays = snapshot.recogniser.people[entry.id].views
            views = records.encode_views(Views(keeper.engine.fingerprint, entry.face_ids, arrays))
        return archive.add(entry.id, record, views)

    last = None
    while last is None:
        start = keeper.current()
        for entry in unsent(start):
            yield piece(start, entry)
        with keeper.held() as end:
            if len(late := unsent(end)) <= LAST_PEOPLE or end.head == start.head:
                last = [piece(end, entry) for entry in late]
                if unsent(end):
                    raise keeper.loader.damaged()
    yield b"".join([*last, archive.finish(list(end.roster.people), end.head.sequence)])
