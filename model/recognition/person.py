"""A person as the model knows them: an id and the views of their faces."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.arrays import Array, unit
from model.recognition.lazy_views import LazyViews


@dataclass(frozen=True, eq=False)
class Person:
    id: str
    views: Mapping[str, Array]
    """Each view of all their faces, (faces, h, l), with at least one face."""

    def __len__(self) -> int:
        return len(next(iter(self.views.values())))

    def face(self, row: int) -> Mapping[str, Array]:
        """The views of one of their faces."""
        return _FaceViews(self.views, row)

    def hold_views(self) -> None:
        """Keep all their views in memory from now on."""
        if isinstance(self.views, LazyViews):
            self.views.hold()

    @cached_property
    def sameness(self) -> float:
        """The mean cosine between their embeddings, or 0 if they have fewer than two."""
        if (count := len(self)) < 2 or "embedding" not in self.views:
            return 0
        total = unit(self.views["embedding"][..., 0]).sum(axis=0)
        return float((total @ total - count) / (count * (count - 1)))

    @cached_property
    def sample_keys(self) -> list[int]:
        """An arbitrary number for each face that depends on its content alone.

        Samples are drawn by these, so they do not depend on ids or on the order of enrolment.
        """
        return [zlib.crc32(face.tobytes()) for face in self.views[min(self.views)]]


class _FaceViews(Mapping[str, Array]):
    """One row of a person's views. It touches only those asked for, since some may be on disk."""

    def __init__(self, views: Mapping[str, Array], row: int) -> None:
        self._views, self._row = views, row

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._views[name][self._row])

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)


def stack(faces: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Join each face's (h, l) views into (faces, h, l) arrays. No faces give no arrays."""
    return {name: np.stack([face[name] for face in faces]) for name in faces[0]} if faces else {}
