"""The gallery's people, arranged so that neither a search nor a change has to visit them all."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from model.arrays import Array, unit
from model.person import Person
from model.view import View

PAGES = 64
SKETCH_ROWS, SKETCH_COLUMNS = 8, 48  # the corner of a two-sided projection that a sketch keeps


def sketch(view: View, matrices: Array) -> Array:
    """Short features, (n, size), that stay valid whatever the gallery learns."""
    projection = view.untrained
    if projection.right is None:
        return projection.features(matrices).identity
    left, right = projection.left[:, :SKETCH_ROWS], projection.right[:, :SKETCH_COLUMNS]
    return unit((left.T @ (matrices - projection.mean) @ right).reshape(len(matrices), -1))


class Page:
    """Some of the people, with their sketches in one block for each view."""

    def __init__(self, people: dict[str, Person], sketches: dict[str, Array]) -> None:
        self.people = people
        self.sketches = sketches
        self.rows = list(people.values())
        self.by_lot = sorted(self.rows, key=_lot)

    def changed(self, views: Sequence[View], changes: Mapping[str, Person | None]) -> "Page":
        kept = [id not in changes for id in self.people]
        people = {id: person for id, person in self.people.items() if id not in changes}
        added = {id: person for id, person in changes.items() if person is not None}
        sketches = {}
        for view in views:
            blocks = [self.sketches[view.name][kept]] if self.people else []
            if added:
                means = [each.views[view.name].mean(0, np.float32) for each in added.values()]
                blocks.append(sketch(view, np.array(means)))
            sketches[view.name] = np.concatenate(blocks)
        return Page(people | added, sketches)


class People(Mapping[str, Person]):
    """Immutable. A change copies only the pages that it touches."""

    def __init__(self, views: Sequence[View], pages: Mapping[int, Page]) -> None:
        self._views = views
        self._pages = pages

    def __getitem__(self, id: str) -> Person:
        if (page := self._pages.get(hash(id) % PAGES)) is None:
            raise KeyError(id)
        return page.people[id]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(page.people for page in self._pages.values())

    def __len__(self) -> int:
        return sum(len(page.people) for page in self._pages.values())

    def changed(self, changes: Mapping[str, Person | None]) -> "People":
        """With these people added or replaced, and those that map to None removed."""
        by_page: dict[int, dict[str, Person | None]] = {}
        for id, person in changes.items():
            if person is not None or id in self:
                by_page.setdefault(hash(id) % PAGES, {})[id] = person
        pages = dict(self._pages)
        for number, own in by_page.items():
            pages[number] = pages.get(number, Page({}, {})).changed(self._views, own)
        return People(self._views, {number: page for number, page in pages.items() if page.people})

    def sample(self, count: int) -> list[Person]:
        """The people with the lowest lots, whom most changes to a large gallery leave alone."""
        merged = heapq.merge(*(page.by_lot for page in self._pages.values()), key=_lot)
        return [person for person, _ in zip(merged, range(count), strict=False)]

    def nearest(self, view: View, matrix: Array, count: int) -> Iterable[Person]:
        """The people whose sketches are most like a face's, of more than `count` in all."""
        probe = sketch(view, matrix[None])[0]
        pages = list(self._pages.values())
        scores = np.concatenate([page.sketches[view.name] @ probe for page in pages])
        starts = np.cumsum([0] + [len(page.people) for page in pages])
        best = np.argpartition(-scores, count)[:count]
        numbers = starts.searchsorted(best, side="right") - 1
        return [pages[n].rows[i] for n, i in zip(numbers, best - starts[numbers], strict=True)]


def _lot(person: Person) -> list[int]:
    """All their lots, since two people who share a photo must not be ordered by chance."""
    return sorted(person.lots)
