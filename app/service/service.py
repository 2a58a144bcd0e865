"""All the galleries of one store, served by one engine."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from app.service.errors import Conflict
from app.service.gallery import Gallery
from app.service.labels import valid_gallery_name
from app.service.results import GallerySummary
from app.service.state.loader import Progress
from app.service.state.manager import GalleryManager
from app.settings import Settings
from model.analysis import Analyser
from model.engine import Engine
from storage.errors import Damaged, GalleryNotFound, StorageError, Unavailable
from storage.store import Head, Store

DEFAULT_GALLERY = "default"
UPKEEP_SECONDS = 1.0
IDLE_SECONDS = 2.0

log = logging.getLogger(__name__)


class Service:
    """Loads every gallery when it is made, so that no request has to wait for one.

    `notice` is something that the owner should know, such as a fall back to the classic engine.
    `terms` is a restriction on the use of the engine's network.
    """

    def __init__(
        self,
        store: Store,
        engine: Engine,
        settings: Settings,
        *,
        notice: str | None = None,
        terms: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store, self.engine, self.settings, self.notice = store, engine, settings, notice
        self.terms = terms
        self.rate = settings.false_match_rate or engine.default_rate
        self.analyser = Analyser(engine, settings.picture_limits)
        self._managers: dict[str, GalleryManager] = {}  # by the gallery's id
        self._reported: set[Head] = set()
        store.create_gallery(DEFAULT_GALLERY)
        self._default_id = store.gallery(DEFAULT_GALLERY).id
        for name in store.galleries():
            self._manager(name).current(progress)
        # A default rate that cannot be promised stops the start, not every later request.
        self._manager(DEFAULT_GALLERY).current().recogniser.threshold(self.rate)
        self._closing = threading.Event()
        self._upkeep = threading.Thread(target=self._keep_up, name="upkeep", daemon=True)
        self._upkeep.start()

    def gallery(
        self, name: str = DEFAULT_GALLERY, authorise: Callable[[], None] = lambda: None
    ) -> Gallery:
        """The gallery that has this name now, for the length of one request.

        Once it is deleted, every call on it raises GalleryNotFound, whoever takes the name.
        `authorise` is called before each use of it, and raises if the caller has lost the right.
        """
        return Gallery(self._manager(name), self.settings, self.rate, authorise)

    def galleries(self, *, wait: bool = True) -> list[GallerySummary]:
        """List every gallery's size: the last one known if it is damaged, or without `wait`."""
        summaries = []
        for name in sorted(self.store.galleries()):
            with suppress(GalleryNotFound):
                manager = self._manager(name)
                with suppress(Damaged):
                    if wait:
                        manager.current()
                if snapshot := manager.last_known:
                    people, faces = len(snapshot.directory.people), snapshot.directory.face_count
                    summaries.append(GallerySummary(name, people, faces, snapshot.head.sequence))
        return summaries

    def create_gallery(self, name: str) -> bool:
        """Make an empty gallery, and say whether it is new."""
        return self.store.create_gallery(valid_gallery_name(name))

    def delete_gallery(self, name: str) -> None:
        """Erase a gallery and everyone in it."""
        if name == DEFAULT_GALLERY:
            raise Conflict(
                "default_gallery", "The default gallery always exists. Delete its people instead."
            )
        self.store.delete_gallery(name)

    def ready(self) -> bool:
        """Whether requests can be answered: false while the database is out of reach."""
        try:
            self.store.gallery(DEFAULT_GALLERY)
        except StorageError:
            return False
        return not self._closing.is_set()

    def close(self) -> None:
        """Write the checkpoints and let go of the store. Call it after the last request."""
        if self._closing.is_set():
            return
        self._closing.set()
        self._upkeep.join()
        for manager in list(self._managers.values()):
            manager.checkpoint()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _manager(self, name: str) -> GalleryManager:
        # The default gallery cannot be deleted, so it is known even while the database is away.
        if name == DEFAULT_GALLERY and (default := self._managers.get(self._default_id)):
            return default
        stored = self.store.gallery(name)
        known = self._managers.get(stored.id)
        return known or self._managers.setdefault(stored.id, GalleryManager(stored, self.engine))

    def _keep_up(self) -> None:
        """Checkpoint idle galleries, and follow other replicas even when no request comes."""
        while not self._closing.wait(UPKEEP_SECONDS):
            known = set(self._managers)
            try:
                heads = self.store.galleries()
            except StorageError:
                continue
            for deleted in known - {head.gallery_id for head in heads.values()}:
                del self._managers[deleted]
            self._reported &= set(heads.values())
            for name, head in heads.items():
                if head not in self._reported:
                    self._keep_one_up(name, head)

    def _keep_one_up(self, name: str, head: Head) -> None:
        """A failure is logged once for each state of the gallery, and stops no other's upkeep."""
        try:
            manager = self._managers.get(head.gallery_id) or self._manager(name)
            if not manager.last_known or manager.last_known.head != head:
                manager.current()
            manager.checkpoint(idle=IDLE_SECONDS)
        except (Unavailable, GalleryNotFound):
            pass
        except Exception as error:
            self._reported.add(head)
            # A storage error names files and never people, so its text may be logged.
            problem = {"problem": str(error)} if isinstance(error, StorageError) else {}
            log.exception("upkeep failed", extra={"fields": {"gallery": name, **problem}})
