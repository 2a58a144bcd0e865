"""What the service needs from a store. `files` and `postgres` both provide it."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from storage.errors import Damaged
from storage.records import Crop, Entry, Views

CHECK_HINT = "Run `facecca check` to list what is damaged, and to set it aside."


class Head(NamedTuple):
    """A state of a gallery. `token` tells it from an earlier gallery of the same name."""

    token: str
    sequence: int


class Put(NamedTuple):
    """All that is stored of a person. `crops` is by face id."""

    entry: Entry
    crops: Mapping[str, Crop]
    views: Views


@dataclass(frozen=True)
class Change:
    """People to add or replace, read once and lazily, and the ids of people to drop.

    `erases` says that faces or labels are going away, so no derived copy of them may outlast the
    change. `forgotten` are deleted labels: set-aside records that hold one are erased too.
    """

    put: Iterable[Put] = ()
    drop: Collection[str] = ()
    erases: bool = False
    forgotten: Collection[str] = ()


@dataclass(frozen=True)
class Changes:
    """What leads up to `head`. If `complete`, it is the whole gallery rather than a difference.

    Views are None if they are missing or damaged.
    """

    head: Head
    complete: bool
    put: list[tuple[Entry, Views | None]]
    drop: list[str]


@dataclass(frozen=True)
class Damage:
    """A record that cannot be read: its place, what is wrong, and where it went if set aside."""

    place: str
    problem: str
    moved_to: str | None

    @classmethod
    def of(cls, error: Damaged, place: str, moved_to: str | None) -> "Damage":
        return cls(place, str(error).replace(place, "It", 1), moved_to)


class Store(Protocol):
    """Thread-safe. Whatever takes a gallery's name raises GalleryNotFound for an unknown one."""

    def galleries(self) -> dict[str, Head]: ...

    def create_gallery(self, gallery: str) -> bool:
        """False if it was already there."""

    def delete_gallery(self, gallery: str) -> None: ...

    def head(self, gallery: str) -> Head:
        """Cheap enough to ask on every request."""

    def changes(self, gallery: str, since: Head | None) -> Changes: ...

    def read(self, gallery: str, person: str) -> bytes | None:
        """A person's npz record, by id."""

    def locked(self, gallery: str) -> AbstractContextManager[Head]:
        """Keep out every other writer of the gallery, in any process."""

    def commit(self, gallery: str, change: Change) -> Head:
        """Apply a change whole or not at all, inside `locked`; it is durable when that ends.

        After an error, `head` and `changes` tell whether it happened.
        """

    def save_views(self, gallery: str, person: str, views: Views, head: Head) -> None:
        """Ignored if the person changed after `head`, or it could bring back an erased face."""

    def checkpoint(self, gallery: str) -> bytes | None: ...

    def save_checkpoint(self, gallery: str, data: bytes, head: Head) -> None:
        """Ignored if the gallery changed after `head`, for the same reason."""

    def records(self, kind: str) -> Mapping[str, dict[str, Any]]:
        """Small service-wide JSON records by name, such as hashed keys. Never stale."""

    def put_record(self, kind: str, name: str, value: dict[str, Any]) -> None: ...

    def delete_record(self, kind: str, name: str) -> bool:
        """False if it was not there."""

    def check(self, set_aside: bool = False) -> list[Damage]:
        """Read every irreplaceable byte, and report what is damaged."""

    def close(self) -> None: ...
