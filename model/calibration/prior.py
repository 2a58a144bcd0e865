"""What an engine knows before anyone is enrolled, and the file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from model.arrays import Array
from model.calibration.cohort import Cohort
from model.calibration.thresholds import Tail
from model.calibration.view import ViewPrior
from model.cca.projection import Population
from model.cca.twodcca import Scatter
from model.networks.ranges import Ranges


@dataclass(frozen=True)
class Prior:
    views: Mapping[str, ViewPrior]
    max_damage: float
    """The amount of damage that almost no ordinary photo reaches."""
    strictest_rate: float
    """The lowest false-match rate for which the fitting set had enough pairs of people."""
    fingerprint: str
    """The fingerprint of the engine that it was fitted for."""
    ranges: Ranges
    """The ranges of the embedder's tensors, if it is quantised."""

    def save(self, file: IO[bytes]) -> None:
        arrays: dict[str, Array] = {}
        for name, (population, tail, cohort) in self.views.items():
            parts = vars(population) | {"tail": tail}
            parts["junk"] = parts.pop("damage_shifts")  # the name that it has in the file
            arrays |= {f"{name}.{key}": np.array(part, np.float32) for key, part in parts.items()}
            for key, part in cohort._asdict().items() if cohort else ():
                arrays[f"{name}.cohort.{key}"] = part.astype(np.float16 if key == "axes" else "f")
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
            views = {name: _read_view(file, name) for name in file["views"].tolist()}
            max_damage, rate, fingerprint, ranges = (
                file[key].item() for key in ("hopeless", "strictest_rate", "fingerprint", "ranges")
            )
            return cls(views, max_damage, rate, fingerprint, json.loads(ranges))


def _read_view(file: Mapping[str, Array], name: str) -> ViewPrior:
    population = Population(
        file[f"{name}.mean"],
        Scatter(*file[f"{name}.left"]),
        Scatter(*file[f"{name}.right"]),
        file[f"{name}.junk"],
        file[f"{name}.length"].item(),
    )
    cohort = None  # a prior that a user fitted with release 0.1.0 has none
    if f"{name}.cohort.means" in file:
        cohort = Cohort(*(file[f"{name}.cohort.{key}"].astype("f") for key in Cohort._fields))
    return ViewPrior(population, Tail(*file[f"{name}.tail"].tolist()), cohort)
