"""Checks the owner's key, and manages further keys, which are stored only as hashes."""

import hashlib
import hmac
import secrets
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from app.api.errors import ApiError
from app.service.errors import Revoked
from app.service.service import DEFAULT_GALLERY
from model.options import DetectOptions
from storage.errors import DiskFailure, GalleryNotFound
from storage.store import Store

Role = Literal["identify", "manage", "owner"]
ROLES: tuple[Role, ...] = ("identify", "manage", "owner")  # each includes those before it


@dataclass(frozen=True)
class Grant:
    """Says what a key may do. `gallery` is None only for the owner, who may use them all."""

    role: Role
    gallery: str | None = None
    id: str = "owner"
    name: str = ""
    created: str | None = None
    gallery_id: str | None = None
    """Binds the key to that very gallery, so that it opens no later one of the same name."""
    liveness: bool = False
    """Whether every face that the key sends is checked for liveness, asked for or not."""

    def allows(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.allows(role):
            message = f"This needs a key with the role {role!r}, and yours has {self.role!r}."
            raise ApiError("forbidden", message)

    def enforced(self, options: DetectOptions) -> DetectOptions:
        """Return a request's options with the liveness check on, if the key demands it."""
        return replace(options, liveness=True) if self.liveness else options

    def choose_gallery(self, asked: str | None) -> str:
        if asked is None:
            return self.gallery or DEFAULT_GALLERY
        if self.gallery not in (None, asked):
            message = f"This key is limited to the gallery {self.gallery!r}."
            raise ApiError("forbidden", message)
        return asked


OWNER = Grant("owner")


class Keys:
    """Makes, checks and revokes keys. It always asks the store, so all replicas agree at once."""

    def __init__(self, owner_key: str, store: Store) -> None:
        self._owner = _digest(owner_key)
        self._store = store
        self._bind_format_1_keys()
        self.discard_dead()

    def authenticate(self, key: str) -> Grant:
        """Return what a key may do. Raises Revoked if it is unknown."""
        digest = _digest(key)
        if hmac.compare_digest(digest, self._owner):
            return OWNER
        for record in self._store.records("keys").values():
            if hmac.compare_digest(digest, record["sha256"]):
                return _grant(record)
        raise Revoked

    def check(self, grant: Grant) -> None:
        """Raise Revoked if the key has been revoked since it was authenticated."""
        if grant is not OWNER and grant.id not in self._store.records("keys"):
            raise Revoked

    def grants(self) -> list[Grant]:
        """List the grants of the keys that still work, oldest first."""
        return sorted(self._live_and_dead()[0], key=lambda grant: grant.created or "")

    def create(
        self, role: Role, gallery: str, name: str, liveness: bool = False
    ) -> tuple[str, Grant]:
        key, now = str(uuid.uuid4()), datetime.now(UTC).isoformat(timespec="milliseconds")
        id = secrets.token_hex(6)
        record = {
            "sha256": _digest(key),
            "gallery_id": self._store.gallery(gallery).id,
            "grant": {
                "role": role,
                "gallery": gallery,
                "id": id,
                "name": name,
                "created": now,
                "liveness": liveness,
            },
        }
        self._store.put_record("keys", id, record)
        return key, _grant(record)

    def revoke(self, key_id: str) -> None:
        if not self._store.delete_record("keys", key_id):
            raise ApiError("key_not_found", "No key has that id. GET /keys lists them.")

    def discard_dead(self) -> None:
        """Remove the keys of deleted galleries. They open nothing, so a failure is ignored."""
        with suppress(DiskFailure):
            for grant in self._live_and_dead()[1]:
                self._store.delete_record("keys", grant.id)

    def _live_and_dead(self) -> tuple[list[Grant], list[Grant]]:
        # The keys are read first, or one for a gallery made in between would seem dead.
        grants = [_grant(record) for record in self._store.records("keys").values()]
        galleries = {head.gallery_id for head in self._store.galleries().values()}
        live = [grant for grant in grants if grant.gallery_id in galleries]
        return live, [grant for grant in grants if grant.gallery_id not in galleries]

    def _bind_format_1_keys(self) -> None:
        """Bind each key of format 1, which held only a name, to the gallery that has that name."""
        for id, record in self._store.records("keys").items():
            if "gallery_id" not in record:
                with suppress(GalleryNotFound):
                    gallery = self._store.gallery(record["grant"]["gallery"])
                    self._store.replace_record("keys", id, record | {"gallery_id": gallery.id})


def _grant(record: Mapping[str, Any]) -> Grant:
    return Grant(**record["grant"], gallery_id=record.get("gallery_id"))


def _digest(key: str) -> str:
    # The stored keys hold 122 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()
