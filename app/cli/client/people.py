"""Reads and changes the people of a server's gallery."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from app.cli.client.remote import Refused, Remote
from app.service.labels import caseless

PAGE_SIZE = 10_000


def list_people(remote: Remote, search: str = "") -> list[dict[str, Any]]:
    people: list[dict[str, Any]] = []
    options: dict[str, Any] = {"search": search, "limit": PAGE_SIZE}
    while True:
        page = remote.json("GET", "/people", options=options)
        people += page["people"]
        if not page.get("next_cursor"):
            return people
        options["cursor"] = page["next_cursor"]


def person_path(label: str) -> str:
    # A label of dots alone would otherwise be taken for a step in the path.
    return f"/people/{quote(label, safe='', errors='surrogatepass').replace('.', '%2E')}"


def erase(remote: Remote, path: str) -> bool:
    """Erase the person or face at this path, and tell whether there was one."""
    try:
        remote.send("DELETE", path)
    except Refused as refusal:
        if refusal.code not in ("person_not_found", "face_not_found", "not_found"):
            raise
        return False
    return True


class EnrolledPeople:
    """Knows who was in the gallery when a command began. Labels match in any case."""

    def __init__(self, remote: Remote, *, may_be_missing: bool = False) -> None:
        self._remote = remote
        self._faces: dict[str, set[str]] = {}
        try:
            people = list_people(remote)
        except Refused as refusal:
            if not (may_be_missing and refusal.code == "gallery_not_found"):
                raise
            people = []
        self.labels: list[str] = [person["label"] for person in people]
        self._exact = dict(zip(self.labels, people, strict=True))
        self._caseless = dict(zip(map(caseless, self.labels), people, strict=True))

    def find(self, label: str) -> dict[str, Any] | None:
        return self._exact.get(label) or self._caseless.get(caseless(label))

    def faces(self, label: str) -> set[str]:
        """Return the ids of the person's faces, as of the first time that they are asked for."""
        if not (person := self.find(label)):
            return set()
        with suppress(KeyError):
            return self._faces[person["label"]]
        if person["faces"] <= 1:  # the list of people gives one face's id
            ids = {person["face_id"]} - {None}
        else:
            shown = self._remote.json("GET", person_path(person["label"]))
            ids = {face["face_id"] for face in shown["faces"]}
        return self._faces.setdefault(person["label"], ids)
