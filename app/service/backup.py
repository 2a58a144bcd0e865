"""Backs a gallery up while it serves."""

import logging
from collections.abc import Callable, Iterator

from app.service.state.edits import differs
from app.service.state.manager import GalleryManager
from app.service.state.snapshot import Snapshot
from storage import records
from storage.archive import ArchiveWriter
from storage.errors import Damaged
from storage.records import PersonRecord, Views

MAX_LOCKED_READS = 50
"""The most records that a backup reads while it keeps writers waiting."""

log = logging.getLogger(__name__)


def stream(manager: GalleryManager, check_access: Callable[[], None]) -> Iterator[bytes]:
    """Send everyone, then whoever changed meanwhile: the gallery as it is when the backup ends.

    Holding on to an earlier state instead would keep erased people on disk for as long as a
    download takes. `check_access` is called before each piece goes out, and may end the backup.
    """
    backup = _Backup(manager)
    last = None
    while last is None:
        start = manager.current()
        for entry in backup.unsent(start):
            piece = backup.add(start, entry, locked=False)
            check_access()
            yield piece
        with manager.locked() as end:
            if len(late := backup.unsent(end)) <= MAX_LOCKED_READS or end.head == start.head:
                last = [backup.add(end, entry, locked=True) for entry in late]
    check_access()
    yield b"".join([*last, backup.finish(end)])


class _Backup:
    """An archive under way, and what it holds of each person."""

    def __init__(self, manager: GalleryManager) -> None:
        self._store, self._fingerprint = manager.store, manager.engine.fingerprint
        self._archive = ArchiveWriter()
        self._sent: dict[str, PersonRecord] = {}
        self._problems: list[str] = []

    def unsent(self, snapshot: Snapshot) -> list[PersonRecord]:
        people = snapshot.directory.people.values()
        return [entry for entry in people if differs(entry, self._sent.get(entry.id))]

    def add(self, snapshot: Snapshot, entry: PersonRecord, *, locked: bool) -> bytes:
        """The archive's bytes for one person, or none if their record is not as expected.

        `locked` says that no writer can have changed the record, which must then be damaged.
        """
        record, place = self._store.read(entry.id), self._store.place(entry.id)
        try:
            if record is None:
                raise Damaged(f"{place} is missing.")
            if records.decode_person(record, entry.id, place)[0] != entry:
                raise Damaged(f"{place} has been replaced by another version.")
        except Damaged as error:
            return self._add_readable_part(entry, record, str(error)) if locked else b""
        self._sent[entry.id], views = entry, None
        if entry.faces:
            arrays = snapshot.recogniser.people[entry.id].views
            views = records.encode_views(Views(self._fingerprint, entry.face_ids, arrays))
        return self._archive.add(entry.id, record, views)

    def finish(self, snapshot: Snapshot) -> bytes:
        people = list(snapshot.directory.people)
        return self._archive.finish(people, snapshot.head.sequence, self._problems)

    def _add_readable_part(self, entry: PersonRecord, record: bytes | None, problem: str) -> bytes:
        """Send the person without the faces that cannot be read, and name the damage."""
        crops = records.readable_crops(record, entry.face_ids)
        problem += f" The backup has {len(crops)} of that person's {len(entry.faces)} faces."
        self._problems.append(problem)
        log.error("backup found damage", extra={"fields": {"problem": problem}})
        sound = records.encode_person(entry.with_only(crops), crops, sequence=0)
        return self._archive.add(entry.id, sound, None)
