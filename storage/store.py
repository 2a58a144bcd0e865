"""Defines what the service needs from a store. `files` and `postgres` both provide it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from storage.npz import Source
from storage.records import Crop, PersonRecord, Views, label_marker

CHECK_HINT = "Run `facecca check` to list what is damaged, and to set it aside."
STORE_FORMAT = 2
"""The version of a data folder's layout, and of a database's tables."""


class Head(NamedTuple):
    """Identifies one state of one gallery."""

    gallery_id: str
    sequence: int
    """Counts the gallery's changes."""
    change_id: str | None = None
    """Tells apart two changes with one number, as a database has after a failover."""


class Put(NamedTuple):
    """All that is stored of a person. `crops` is by face id."""

    entry: PersonRecord
    crops: Mapping[str, Crop]
    views: Views


@dataclass(frozen=True)
class Change:
    """People to add or replace, read once and lazily, and the ids of people to drop.

    `erases` says that faces or labels are going away, so no derived copy of them may outlast the
    change. Set-aside records that hold one of the `erased_labels` or `erased_faces` go too.
    """

    put: Iterable[Put] = ()
    drop: Collection[str] = ()
    erases: bool = False
    erased_labels: Collection[str] = ()
    erased_faces: Collection[str] = ()

    def erased_markers(self) -> list[bytes]:
        """List the bytes by which even a damaged record shows that it holds something erased."""
        return [*map(label_marker, self.erased_labels), *map(str.encode, self.erased_faces)]


@dataclass(frozen=True)
class Changes:
    """Lists the changes that lead to `head`: the whole gallery if `complete`, else a difference.

    Views are None if they are missing or damaged.
    """

    head: Head
    complete: bool
    put: list[tuple[PersonRecord, Views | None]]
    drop: list[str]


@dataclass(frozen=True)
class Damage:
    """A record that is damaged, missing or at odds with another."""

    problem: str
    """A sentence that starts with the record's place."""
    repair: str | None = None
    """What was done about it, if anything."""


class GalleryStore(Protocol):
    """Reads and writes one gallery's records. Threads may share it.

    It stays bound to that very gallery. Once that is deleted it finds no gallery and no record,
    even if another gallery has taken the name.
    """

    name: str
    id: str
    """Tells the gallery from every earlier and later one of the same name."""

    def head(self) -> Head:
        """Return the newest state. It is cheap enough to ask on every request."""

    def changes(self, since: Head | None, only: str | None = None) -> Changes:
        """Return what has changed since a state. Raises Damaged, naming each cause.

        `only` names the one view to read, if not all are wanted.
        """

    def size_if_exclusive(self) -> int | None:
        """Return the number of people, or None if another process may change the gallery."""

    def read_views(self, person: str) -> Views | None:
        """Return a person's views, or None if they are missing or damaged. It takes no lock."""

    def read(self, person: str) -> bytes | None:
        """Return the npz record of the person with this id, or None if there is none."""

    def place(self, person: str) -> str:
        """Say where a person's record is, in words that a message can start with."""

    def locked(self) -> AbstractContextManager[Head]:
        """Keep out every other writer of the gallery, in any process."""

    def commit(self, change: Change) -> Head:
        """Apply a change whole or not at all, inside `locked`; it is durable when that ends.

        After an error, `head` and `changes` tell whether it happened.
        """

    def save_views(self, person: str, views: Views, head: Head) -> None:
        """Save views, unless the person changed after `head`: they might hold an erased face."""

    def checkpoint(self) -> bytes | None: ...

    def save_checkpoint(self, data: bytes, head: Head) -> None:
        """Save a trained model, unless the gallery changed after `head`, for the same reason."""

    def headers(self) -> Iterator[tuple[str, Source | None]]:
        """Yields the id of everyone who should be there, with their record or None if it is gone.

        Only a record's header need be readable from what is yielded.
        """

    def set_aside(self, person: str) -> str:
        """Keep a copy of a person's record, inside `locked`, and say where it is."""


class Store(Protocol):
    """Holds all the galleries, and the records that belong to none. Threads may share it."""

    def galleries(self) -> dict[str, Head]: ...

    def gallery(self, name: str) -> GalleryStore:
        """Return the gallery that has this name now. Raises GalleryNotFound."""

    def create_gallery(self, name: str) -> bool:
        """Make an empty gallery. Returns False if it was already there."""

    def delete_gallery(self, name: str) -> None: ...

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        """Return one kind of small JSON records by name, such as hashed keys. Never stale."""

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None: ...

    def replace_record(self, kind: str, name: str, value: dict[str, Any]) -> None:
        """Like `put_record`, but a record that has been deleted meanwhile stays deleted."""

    def delete_record(self, kind: str, name: str) -> bool:
        """Remove a record. Returns False if it was not there."""

    def check(self, set_aside: bool = False) -> list[Damage]:
        """Read every irreplaceable byte, and report what is damaged, missing or there twice."""

    def close(self) -> None: ...
