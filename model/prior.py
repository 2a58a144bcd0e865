"""What an engine knows before anyone is enrolled, and the file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from model.arrays import Array
from model.impostors import Tail
from model.projection import Population
from model.quantise import Ranges
from model.twodcca import Scatter


@dataclass(frozen=True)
class Prior:
    views: Mapping[str, tuple[Population, Tail]]
    hopeless: float
    """The amount of damage that next to no ordinary photo reaches."""
    strictest_rate: float
    """The lowest false-match rate for which the fitting set had enough pairs of people."""
    fingerprint: str
    """That of the engine that it was fitted for."""
    ranges: Ranges
    """Of the embedder's tensors, if it is quantised."""

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {}
        for name, (population, tail) in self.views.items():
            parts = vars(population) | {"tail": tail}
            arrays |= {f"{name}.{key}": np.array(part, np.float32) for key, part in parts.items()}
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                allow_pickle=False,
                views=list(self.views),
                hopeless=self.hopeless,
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
            hopeless, rate, fingerprint, ranges = (
                file[key].item() for key in ("hopeless", "strictest_rate", "fingerprint", "ranges")
            )
            return cls(views, hopeless, rate, fingerprint, json.loads(ranges))
