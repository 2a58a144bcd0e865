"""Finds what is wrong with a gallery's records, and repairs it. Both stores use it.

Start-up and `facecca check` both go through `survey`, so they cannot disagree.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from storage import records
from storage.errors import Damaged
from storage.label_key import label_key
from storage.npz import Source
from storage.records import PersonRecord, Views
from storage.store import CHECK_HINT, Change, Damage, GalleryStore, Put


@dataclass
class Survey:
    """Holds what the headers of a gallery's records show. The dictionaries are by person id."""

    entries: dict[str, PersonRecord] = field(default_factory=dict)
    """The readable people, each without any face that a newer record holds too."""
    problems: dict[str, str] = field(default_factory=dict)
    outdated: set[str] = field(default_factory=set)
    """The people whose label a newer record holds too."""
    sequence: int = 0
    """The number of the last change that wrote one of the records."""

    def sound_entries(self) -> list[PersonRecord]:
        """Return everyone, or raise Damaged with every problem that was found."""
        if self.problems:
            raise Damaged("\n".join([*self.problems.values(), CHECK_HINT]))
        return list(self.entries.values())


def survey(gallery: GalleryStore, headers: Iterable[tuple[str, Source | None]]) -> Survey:
    """Read the headers, and note each record that is missing, damaged or at odds with another."""
    found, readable = Survey(), []
    for person, source in headers:
        try:
            if source is None:
                raise Damaged(f"{gallery.place(person)} is missing.")
            readable.append(records.decode_entry(source, person, gallery.place(person)))
        except Damaged as error:
            found.problems[person] = str(error)

    # A folder that is copied while serving can mix records from before and after a change.
    # The newer record is then right, so the newest go first.
    readable.sort(key=lambda each: (each[1], each[0].id), reverse=True)
    face_owners: dict[str, str] = {}
    label_owners: dict[str, str] = {}
    for entry, sequence in readable:
        found.sequence = max(found.sequence, sequence)
        found.entries[entry.id] = entry
        rivals = {face: face_owners.setdefault(face, entry.id) for face in entry.face_ids}
        if newer := next((owner for owner in rivals.values() if owner != entry.id), None):
            own = {face for face, owner in rivals.items() if owner == entry.id}
            found.entries[entry.id] = entry.with_only(own)
            found.problems[entry.id] = _clash(gallery, entry.id, "a face", newer)
        if (newer := label_owners.setdefault(label_key(entry.label), entry.id)) != entry.id:
            found.outdated.add(entry.id)
            found.problems[entry.id] = _clash(gallery, entry.id, "the label", newer)
    return found


def check(gallery: GalleryStore, set_aside: bool) -> Iterator[Damage]:
    """Yields the problems of `survey`, and those that only reading every crop shows."""
    found = survey(gallery, gallery.headers())
    for person in sorted(found.entries.keys() | found.problems.keys()):
        problem = found.problems.get(person)
        try:
            if not problem:
                records.decode_person(gallery.read(person) or b"", person, gallery.place(person))
        except Damaged as error:
            problem = str(error)
        if problem:
            yield Damage(problem, _repair(gallery, person, found) if set_aside else None)


def _clash(gallery: GalleryStore, older: str, what: str, newer: str) -> str:
    return f"{gallery.place(older)} holds {what} of a newer record, {newer}."


def _repair(gallery: GalleryStore, person: str, found: Survey) -> str:
    """Keep all of a person that is sound and their own, and set aside a copy if that is not all."""
    data, entry = gallery.read(person), found.entries.get(person)
    with suppress(Damaged):  # a store may keep a copy of the header, and only that may be damaged
        entry = entry or records.decode_entry(data or b"", person, "")[0]
    crops = records.readable_crops(data, entry.face_ids if entry else ())
    notes, put = [], []
    if entry and person not in found.outdated and (crops or entry.metadata):
        kept = entry.with_only(crops)
        put.append(Put(kept, crops, Views("", kept.face_ids, {})))  # start-up derives the views
        notes.append(f"The person stays, with {len(crops)} of their faces.")
    else:
        notes.append("The gallery goes on without this person.")
    loses = not entry or len(crops) < len(entry.faces) or (not put and (crops or entry.metadata))
    with gallery.locked():
        if data is not None and loses:
            notes.append(f"The record is kept in {gallery.set_aside(person)}.")
        gallery.commit(Change(put, drop=[] if put else [person], erases=True))
    return " ".join(notes)
