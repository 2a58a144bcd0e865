"""Keeps one gallery's snapshot in step with the store: many readers, one writer at a time."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any, TypeVar

from app.service.errors import ServiceError
from app.service.state.directory import PeopleDirectory
from app.service.state.edits import Edit
from app.service.state.loader import Loader, Progress, StaleRead
from app.service.state.snapshot import Snapshot
from app.service.state.transaction import Transaction
from model.engine import Engine
from model.timing import stage
from storage.errors import Damaged, GalleryNotFound, StorageError
from storage.records import Crop
from storage.store import GalleryStore, Head

T = TypeVar("T")
PendingEdit = tuple[Callable[[PeopleDirectory], Edit[Any]], Future[Any]]

log = logging.getLogger(__name__)


class GalleryManager:
    """Serves a gallery's snapshot, and reloads it when the store has moved on without it."""

    def __init__(self, store: GalleryStore, engine: Engine) -> None:
        self.store, self.engine = store, engine
        self.loader = Loader(store, engine)
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()
        self._waiting: deque[PendingEdit] = deque()
        self._unsaved_since: float | None = None

    @property
    def last_known(self) -> Snapshot | None:
        """The newest snapshot so far, which may be behind the store. It never waits."""
        return self._snapshot

    def current(self, progress: Progress | None = None) -> Snapshot:
        """A snapshot that holds every change acknowledged so far."""
        with stage("store"):
            head = self.store.head()
        snapshot = self._snapshot
        if snapshot and snapshot.head == head:
            return snapshot
        with self._lock:
            return self._caught_up(head, progress)

    @contextmanager
    def locked(self) -> Iterator[Snapshot]:
        """The current snapshot, with every writer kept waiting."""
        with self._lock, self.store.locked() as head:
            yield self._caught_up(head)

    def write(self, edit: Callable[[PeopleDirectory], Edit[T]]) -> tuple[T, Snapshot]:
        """Make an edit durable and retrain. Edits that wait meanwhile share one change."""
        outcome: Future[tuple[T, Snapshot]] = Future()
        self._waiting.append((edit, outcome))
        with self._lock:
            if not outcome.done():
                self._write_all([self._waiting.popleft() for _ in range(len(self._waiting))])
        return outcome.result()

    def crop(self, face_id: str) -> Crop:
        def read(snapshot: Snapshot) -> Crop:
            person, _ = snapshot.directory.face(face_id)
            return self.loader.crops(person.id, [face_id])[face_id]

        with suppress(StaleRead):
            return read(self.current())
        try:
            with self.locked() as snapshot:  # it has just been moved or deleted
                return read(snapshot)
        except StaleRead as error:
            raise error.damage from None

    def checkpoint(self, idle: float = 0.0) -> None:
        """Save the model, if it has changed and has then been left alone for `idle` seconds."""
        if self._unsaved_since is None or monotonic() - self._unsaved_since < idle:
            return
        self._unsaved_since = None
        try:
            snapshot = self.current()
            if not snapshot.left_out:  # a checkpoint must have been trained on everyone
                self.store.save_checkpoint(self.loader.checkpoint(snapshot), snapshot.head)
        except GalleryNotFound:
            pass
        except StorageError as error:
            log.warning("no checkpoint, so the next start will be slower: %s", error)

    def _caught_up(self, head: Head, progress: Progress | None = None) -> Snapshot:
        if self._snapshot is None or self._snapshot.head != head:
            with stage("retrain"):
                self._snapshot, unsaved = self.loader.catch_up(self._snapshot, progress)
            if unsaved:
                self._unsaved_since = monotonic()
        return self._snapshot

    def _write_all(self, pending: list[PendingEdit]) -> None:
        """Store the edits as one change, and give each its result or its error."""
        try:
            with self.store.locked() as head:
                snapshot = self._caught_up(head)
                transaction = Transaction(snapshot, self.loader)
                results = [_attempt(edit, transaction) for edit, _ in pending]
                if not transaction.empty:
                    # Retrain first: if that fails, nothing has been stored.
                    with stage("retrain"):
                        change, snapshot, relearnt = transaction.prepare()
                    with stage("store"):
                        snapshot = replace(snapshot, head=self.store.commit(change))
                    self.loader.release_views(snapshot, relearnt)
            self._snapshot = snapshot
            if not transaction.empty:
                self._unsaved_since = monotonic()
        except BaseException as error:
            for _, outcome in pending:
                outcome.set_exception(error)
            return
        for (_, outcome), result in zip(pending, results, strict=True):
            if isinstance(result, Exception):
                outcome.set_exception(result)
            else:
                outcome.set_result((result, snapshot))


def _attempt(edit: Callable[[PeopleDirectory], Edit[T]], transaction: Transaction) -> T | Exception:
    """Add an edit to the transaction. Its failure is returned, so that the others still count."""
    try:
        made = edit(transaction.directory)
        transaction.add(made)
    except (ServiceError, Damaged) as error:
        return error
    return made.result
