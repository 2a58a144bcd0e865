"""Remembers what earlier runs enrolled, so that a run carries on where the last one stopped."""

import hashlib
import os
from contextlib import suppress
from urllib.parse import quote

from platformdirs import user_cache_path

from app.cli.client.remote import Refused, Remote


class Journal:
    """Keeps a cache file with a digest and a face id on each line, and no name or path.

    It is only a hint: the server has the last word, and without the file a photo is sent again.
    """

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        name = _digest(str(remote.url), remote.gallery or "")
        self._file = user_cache_path("facecca") / "enrolled" / name
        self._earlier: dict[str, str] = {}
        self._stored: dict[str, set[str]] = {}
        with suppress(OSError):
            lines = self._file.read_text(errors="replace").splitlines()
            self._earlier = dict(line.partition(" ")[::2] for line in lines)

    def face_of(self, label: str, identity: str) -> str | None:
        """Return the id of the face that this photo gave, if the person still has it."""
        if not (face_id := self._earlier.get(_digest(label, identity))):
            return None
        if label not in self._stored:
            self._stored[label] = self._faces(label)
        return face_id if face_id in self._stored[label] else None

    def note(self, label: str, identity: str, face_id: str) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(self._file, "a", opener=lambda name, how: os.open(name, how, 0o600)) as file:
                file.write(f"{_digest(label, identity)} {face_id}\n")

    def _faces(self, label: str) -> set[str]:
        try:
            person = self._remote.json("GET", f"/people/{quote(label, safe='')}")
        except Refused as refusal:
            if refusal.http_status != 404:
                raise
            return set()
        return {face["face_id"] for face in person["faces"]}


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:32]
