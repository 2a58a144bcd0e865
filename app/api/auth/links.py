"""Makes and redeems sign-in links, which open the owner's console once and soon expire.

A browser keeps every address in its history, so a link carries a token and never the key.
"""

import hmac
import secrets
import time

from app.api.errors import ApiError
from storage.store import Store

LINK_MINUTES = 10


class SignInLinks:
    """Keeps the tokens' hashes in the store, so that any replica redeems one, and only one does."""

    def __init__(self, owner_key: str, store: Store) -> None:
        self._owner_key = owner_key
        self._store = store

    def create(self) -> str:
        """Return the end of a link, which goes after the server's address."""
        self._discard_expired()
        token = secrets.token_hex(16)
        record = {"expires": time.time() + 60 * LINK_MINUTES}
        self._store.put_record("links", self._digest(token), record)
        return f"/#link={token}"

    def redeem(self, token: str) -> str:
        """Spend a link's token, and return the owner's key."""
        digest = self._digest(token)
        record = self._store.records("links").get(digest)
        if record and self._store.delete_record("links", digest) and not _expired(record):
            return self._owner_key
        raise ApiError(
            "link_expired",
            f"This link has been used, or is over {LINK_MINUTES} minutes old. "
            "On the server, `facecca key --link` prints another.",
        )

    def _discard_expired(self) -> None:
        for digest, record in self._store.records("links").items():
            if _expired(record):
                self._store.delete_record("links", digest)

    def _digest(self, token: str) -> str:
        # The hash is keyed, so changing the owner's key also ends the links that were made with it.
        return hmac.new(self._owner_key.encode(), token.encode(), "sha256").hexdigest()


def _expired(record: dict[str, float]) -> bool:
    return record["expires"] < time.time()
