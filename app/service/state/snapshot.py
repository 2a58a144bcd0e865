"""A gallery at one moment: its people, and the model trained on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from app.service.state.directory import PeopleDirectory
from model.recognition.person import Person
from model.recognition.recogniser import Recogniser
from storage.npz import Arrays
from storage.store import Head


@dataclass(frozen=True)
class Snapshot:
    """The recogniser knows only the people who have faces."""

    head: Head
    directory: PeopleDirectory
    recogniser: Recogniser

    def retrained(self, views: Mapping[str, Arrays], drop: Iterable[str]) -> Recogniser:
        """The recogniser after some people get these views (none: no faces) and others go."""
        known = self.recogniser.people
        put = [Person(person, arrays) for person, arrays in views.items() if arrays]
        faceless = (person for person, arrays in views.items() if not arrays)
        gone = [person for person in (*drop, *faceless) if person in known]
        return self.recogniser.changed(put, gone) if put or gone else self.recogniser
