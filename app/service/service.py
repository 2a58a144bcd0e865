"""All the galleries of one store, served by one engine."""

import logging
import threading
from contextlib import suppress
from typing import Self

from app.errors import Conflict
from app.labels import valid_gallery_name
from app.service.finder import Finder, locate
from app.service.gallery import Gallery
from app.service.keeper import Keeper
from app.service.options import DEFAULT_LIMITS, DEFAULT_SEARCH, Limits, Search
from app.service.results import Detected, GallerySummary
from app.service.snapshot import Progress
from app.service.timing import stage
from model.engine import Engine
from storage.errors import GalleryNotFound, StorageError, Unavailable
from storage.store import Store

DEFAULT_GALLERY = "default"
UPKEEP_SECONDS = 1.0
IDLE_SECONDS = 2.0

log = logging.getLogger(__name__)


class Service:
    """Loads every gallery, so it is warm once made.

    `notice` is something that the owner should know, such as a fall back to the classic engine.
    `store.records`, `put_record` and `delete_record` keep small service-wide records, such as keys.
    """

    def __init__(
        self,
        store: Store,
        engine: Engine,
        limits: Limits = DEFAULT_LIMITS,
        *,
        rate: float | None = None,
        notice: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store, self.engine, self.limits, self.notice = store, engine, limits, notice
        self._rate = engine.default_rate if rate is None else rate
        self._finder = Finder(engine, limits)
        self._keepers: dict[str, Keeper] = {}
        store.create_gallery(DEFAULT_GALLERY)
        for name in store.galleries():
            self._keeper(name).current(progress)
        # A default rate that cannot be promised stops the start, not every later request.
        self._keeper(DEFAULT_GALLERY).current().recogniser.threshold(self._rate)
        self._closing = threading.Event()
        self._upkeep = threading.Thread(target=self._keep_up, name="upkeep", daemon=True)
        self._upkeep.start()

    def gallery(self, name: str = DEFAULT_GALLERY) -> Gallery:
        """Cheap: ask for it on each request. This, or any call on it, may raise GalleryNotFound."""
        return Gallery(self._keeper(name), self._finder, self.limits, self._rate)

    def galleries(self) -> list[GallerySummary]:
        summaries = []
        for name in sorted(self.store.galleries()):
            with suppress(GalleryNotFound):
                model = self.gallery(name).summary()
                summaries.append(GallerySummary(name, model.people, model.faces, model.version))
        return summaries

    def create_gallery(self, name: str) -> bool:
        """False if it was already there."""
        return self.store.create_gallery(valid_gallery_name(name))

    def delete_gallery(self, name: str) -> None:
        """Erase a gallery and everyone in it."""
        if name == DEFAULT_GALLERY:
            raise Conflict(
                "default_gallery", "The default gallery always exists. Delete its people instead."
            )
        self.store.delete_gallery(name)
        self._keepers.pop(name, None)

    def detect(self, image: bytes, search: Search = DEFAULT_SEARCH) -> list[Detected]:
        """The faces in a picture, largest first."""
        faces = self._finder.faces(image, search)
        with stage("match"):
            return [Detected(*locate(face), float(face.quality)) for face in faces]

    def ready(self) -> bool:
        """Whether requests can be answered: false while the database is out of reach."""
        try:
            self.store.head(DEFAULT_GALLERY)
        except StorageError:
            return False
        return not self._closing.is_set()

    def close(self) -> None:
        """Write the checkpoints and let go of the store. Call it after the last request."""
        if self._closing.is_set():
            return
        self._closing.set()
        self._upkeep.join()
        for keeper in list(self._keepers.values()):
            keeper.checkpoint()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keeper(self, name: str) -> Keeper:
        if keeper := self._keepers.get(name):
            return keeper
        self.store.head(name)  # so that asking for unknown names takes no memory
        return self._keepers.setdefault(name, Keeper(self.store, self.engine, name))

    def _keep_up(self) -> None:
        """Checkpoint idle galleries, and follow other replicas even when no request comes."""
        while not self._closing.wait(UPKEEP_SECONDS):
            try:
                heads = self.store.galleries()
                for name in self._keepers.copy().keys() - heads.keys():
                    self._keepers.pop(name, None)
                for name, head in heads.items():
                    keeper = self._keeper(name)
                    if keeper.head != head:
                        keeper.current()
                    keeper.checkpoint(idle=IDLE_SECONDS)
            except (Unavailable, GalleryNotFound):
                continue
            except Exception:
                log.exception("upkeep failed")
