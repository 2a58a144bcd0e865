"""A gallery at one moment: its people, and the model trained on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from app.service.state.directory import PeopleDirectory
from model.recognition.person import Person
from model.recognition.recogniser import Recogniser
from storage.errors import Damaged
from storage.npz import Arrays
from storage.store import Head


@dataclass(frozen=True)
class Snapshot:
    """The recogniser knows only the people who have faces."""

    head: Head
    directory: PeopleDirectory
    recogniser: Recogniser
    left_out: frozenset[str] = frozenset()
    """The ids of people who are still recognised, but not trained on, as their files are lost."""

    def retrained(self, views: Mapping[str, Arrays], drop: Iterable[str]) -> "Snapshot":
        """A copy whose model has these people's new views (none: no faces), and lacks `drop`."""
        known = self.recogniser.people
        put = [Person(person, arrays) for person, arrays in views.items() if arrays]
        leaving = {person for person in (*drop, *views) if person in known}
        if not put and not leaving:
            return self
        # Retraining subtracts people's earlier views from its sums. Without those, it starts anew.
        if self.left_out.isdisjoint(leaving) and all(_readable(known[id]) for id in leaving):
            gone = [person for person in leaving if not views.get(person)]
            return replace(self, recogniser=self.recogniser.changed(put, gone))
        return self._trained_anew([*(known[id] for id in known if id not in leaving), *put])

    def _trained_anew(self, people: list[Person]) -> "Snapshot":
        engine = self.recogniser.engine
        lost = frozenset(person.id for person in people if not _readable(person))
        recogniser = Recogniser(engine, (person for person in people if person.id not in lost))
        if lost:
            recogniser = Recogniser(engine, people, sums=recogniser.checkpoint()[1])
        return replace(self, recogniser=recogniser, left_out=lost)


def _readable(person: Person) -> bool:
    """Whether all their views can be had, including any that were left in the store."""
    try:
        dict(person.views)
    except Damaged:
        return False
    return True
