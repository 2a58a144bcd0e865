"""What an engine knows before anyone is enrolled, and the file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from model.arrays import Array
from model.calibration.thresholds import Tail
from model.cca.projection import Population, Projection
from model.cca.twodcca import Scatter, Sums
from model.networks.quantise import Ranges
from model.views.spec import ViewSpec


@dataclass(frozen=True)
class View(ViewSpec):
    """A view together with its part of the prior."""

    population: Population
    tail: Tail

    def sums(self, people: list[Array]) -> Sums:
        return Sums.of(people, self.population.mean.shape)

    def train(self, sums: Sums) -> Projection:
        return Projection(self.params, self.population, sums)

    @cached_property
    def untrained(self) -> Projection:
        """The projection of an empty gallery, which never changes."""
        return self.train(self.sums([]))


@dataclass(frozen=True)
class Prior:
    views: Mapping[str, tuple[Population, Tail]]
    max_damage: float
    """The amount of damage that almost no ordinary photo reaches."""
    strictest_rate: float
    """The lowest false-match rate for which the fitting set had enough pairs of people."""
    fingerprint: str
    """The fingerprint of the engine that it was fitted for."""
    ranges: Ranges
    """The ranges of the embedder's tensors, if it is quantised."""

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {}
        for name, (population, tail) in self.views.items():
            parts = vars(population) | {"tail": tail}
            parts["junk"] = parts.pop("damage_shifts")  # the name that it has in the file
            arrays |= {f"{name}.{key}": np.array(part, np.float32) for key, part in parts.items()}
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                allow_pickle=False,
                views=list(self.views),
                hopeless=self.max_damage,
                strictest_rate=self.strictest_rate,
                fingerprint=self.fingerprint,
                ranges=json.dumps(self.ranges),
                **arrays,
            )

    @classmethod
    def load(cls, path: Path) -> "Prior":
        with np.load(path) as file:
            views = {
                name: (
                    Population(
                        file[f"{name}.mean"],
                        Scatter(*file[f"{name}.left"]),
                        Scatter(*file[f"{name}.right"]),
                        file[f"{name}.junk"],
                        file[f"{name}.length"].item(),
                    ),
                    Tail(*file[f"{name}.tail"].tolist()),
                )
                for name in file["views"].tolist()
            }
            max_damage, rate, fingerprint, ranges = (
                file[key].item() for key in ("hopeless", "strictest_rate", "fingerprint", "ranges")
            )
            return cls(views, max_damage, rate, fingerprint, json.loads(ranges))
