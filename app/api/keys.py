"""Who may do what: the owner's key, and further keys that are stored only as hashes."""

import hashlib
import hmac
import secrets
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from app.api.refusals import Refusal
from app.service.service import DEFAULT_GALLERY
from storage.store import Store

Role = Literal["identify", "manage", "owner"]
ROLES: tuple[Role, ...] = ("identify", "manage", "owner")  # each may do all that the last one may


@dataclass(frozen=True)
class Grant:
    """What a key may do. Only the owner's is limited to no `gallery`."""

    role: Role
    gallery: str | None = None
    id: str = "owner"
    name: str = ""
    created: str | None = None

    def allows(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.allows(role):
            message = f"This needs a key with the role {role!r}, and yours has {self.role!r}."
            raise Refusal(403, "forbidden", message)

    def choose_gallery(self, asked: str | None) -> str:
        if asked is None:
            return self.gallery or DEFAULT_GALLERY
        if self.gallery not in (None, asked):
            raise Refusal(403, "forbidden", f"This key is limited to the gallery {self.gallery!r}.")
        return asked


OWNER = Grant("owner")


def _digest(key: str) -> str:
    # The stored keys hold 122 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()


class Keys:
    """All but `is_owner` ask the store, so a revocation holds at once on every replica."""

    def __init__(self, owner_key: str, store: Store) -> None:
        self._owner = _digest(owner_key)
        self._store = store

    def is_owner(self, key: str) -> bool:
        return hmac.compare_digest(_digest(key), self._owner)

    def find(self, key: str) -> Grant | None:
        digest, records = _digest(key), self._store.records("keys").values()
        found = [record for record in records if hmac.compare_digest(digest, record["sha256"])]
        return Grant(**found[0]["grant"]) if found else None

    def grants(self) -> list[Grant]:
        grants = [Grant(**record["grant"]) for record in self._store.records("keys").values()]
        return sorted(grants, key=lambda grant: grant.created or "")

    def create(self, role: Role, gallery: str, name: str) -> tuple[str, Grant]:
        self._store.head(gallery)  # refuses an unknown one
        key, now = str(uuid.uuid4()), datetime.now(UTC).isoformat(timespec="milliseconds")
        grant = Grant(role, gallery, secrets.token_hex(6), name, now)
        self._store.put_record("keys", grant.id, {"sha256": _digest(key), "grant": vars(grant)})
        return key, grant

    def revoke(self, key_id: str) -> None:
        if key_id not in self._store.records("keys"):
            raise Refusal(404, "key_not_found", "No key has that id. GET /keys lists them.")
        self._store.delete_record("keys", key_id)

    def revoke_gallery(self, gallery: str) -> None:
        for grant in self.grants():
            if grant.gallery == gallery:
                self._store.delete_record("keys", grant.id)
