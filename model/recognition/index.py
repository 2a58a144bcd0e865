"""Holds a gallery's people in shards, so that a change copies only a few of them.

Each person also has a sketch: short features by which a search shortlists them.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

import numpy as np

from model.arrays import Array, unit
from model.calibration.view import View
from model.recognition.person import Person

SHARDS = 64
SKETCH_ROWS, SKETCH_COLUMNS = 8, 48  # the corner of a two-sided projection that a sketch keeps


def sketch(view: View, matrices: Array) -> Array:
    """Short features, (n, size), that stay valid whatever the gallery learns."""
    projection = view.untrained
    if projection.right is None:
        return projection.features(matrices).identity
    left, right = projection.left[:, :SKETCH_ROWS], projection.right[:, :SKETCH_COLUMNS]
    return unit((left.T @ (matrices - projection.mean) @ right).reshape(len(matrices), -1))


class Shard:
    """Some of the people, with their sketches in one block for each view."""

    def __init__(self, people: dict[str, Person], sketches: dict[str, Array]) -> None:
        self.people = people
        self.sketches = sketches
        self.rows = list(people.values())
        self.by_key = sorted(self.rows, key=_sample_order)

    def changed(self, views: Sequence[View], changes: Mapping[str, Person | None]) -> "Shard":
        kept = [id not in changes for id in self.people]
        people = {id: person for id, person in self.people.items() if id not in changes}
        added = {id: person for id, person in changes.items() if person is not None}
        sketches = {}
        for view in views:
            blocks = [self.sketches[view.name][kept]] if self.people else []
            if added:
                blocks.append(_sketches_of(view, added.values()))
            sketches[view.name] = np.concatenate(blocks)
        return Shard(people | added, sketches)

    def with_view(self, view: View) -> "Shard":
        for person in self.rows:
            person.hold_views()
        return Shard(self.people, self.sketches | {view.name: _sketches_of(view, self.rows)})


class PeopleIndex(Mapping[str, Person]):
    """People by id. It is immutable, and a change copies only the shards that it touches."""

    def __init__(self, views: Sequence[View], shards: Mapping[int, Shard]) -> None:
        self.views = views
        """The views by which they can be searched."""
        self._shards = shards

    def __getitem__(self, id: str) -> Person:
        if (shard := self._shards.get(hash(id) % SHARDS)) is None:
            raise KeyError(id)
        return shard.people[id]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(shard.people for shard in self._shards.values())

    def __len__(self) -> int:
        return sum(len(shard.people) for shard in self._shards.values())

    def changed(self, changes: Mapping[str, Person | None]) -> "PeopleIndex":
        """With these people added or replaced, and those that map to None removed."""
        by_shard: dict[int, dict[str, Person | None]] = {}
        for id, person in changes.items():
            if person is not None or id in self:
                by_shard.setdefault(hash(id) % SHARDS, {})[id] = person
        shards = dict(self._shards)
        for number, own in by_shard.items():
            shards[number] = shards.get(number, Shard({}, {})).changed(self.views, own)
        return PeopleIndex(
            self.views, {number: shard for number, shard in shards.items() if shard.people}
        )

    def with_view(self, view: View) -> "PeopleIndex":
        """The same people, who can be searched by this view too, and so have it in memory."""
        if any(view is each for each in self.views):
            return self
        shards = {number: shard.with_view(view) for number, shard in self._shards.items()}
        return PeopleIndex([*self.views, view], shards)

    def sample(self, count: int) -> list[Person]:
        """The people with the lowest sample keys. Most changes to a large gallery miss them."""
        merged = heapq.merge(*(shard.by_key for shard in self._shards.values()), key=_sample_order)
        return list(islice(merged, count))

    def nearest(self, view: View, matrix: Array, count: int) -> Iterable[Person]:
        """The `count` people whose sketches are most like a face's. There must be more people."""
        probe = sketch(view, matrix[None])[0]
        shards = list(self._shards.values())
        scores = np.concatenate([shard.sketches[view.name] @ probe for shard in shards])
        starts = np.cumsum([0] + [len(shard.people) for shard in shards])
        best = np.argpartition(-scores, count)[:count]
        numbers = starts.searchsorted(best, side="right") - 1
        return [shards[n].rows[i] for n, i in zip(numbers, best - starts[numbers], strict=True)]


def _sketches_of(view: View, people: Iterable[Person]) -> Array:
    return sketch(view, np.array([each.views[view.name].mean(0, np.float32) for each in people]))


def _sample_order(person: Person) -> list[int]:
    """All their sample keys, since two people who share a photo must not be ordered by chance."""
    return sorted(person.sample_keys)
