"""What an engine knows before anyone is enrolled, and the file that holds it."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

import numpy as np

from model.arrays import Array
from model.calibration.cohort import Cohort
from model.calibration.thresholds import Tail
from model.calibration.view import ViewPrior
from model.cca.projection import Population
from model.cca.twodcca import Scatter
from model.errors import NetworkUnavailable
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
                dtype = np.float16 if key == "axes" else np.float32  # to keep the file small
                arrays[f"{name}.cohort.{key}"] = part.astype(dtype)
        np.savez_compressed(
            file,
            allow_pickle=False,
            views=list(self.views),
            hopeless=self.max_damage,  # the name that it has in the file
            strictest_rate=self.strictest_rate,
            fingerprint=self.fingerprint,
            ranges=json.dumps(self.ranges),
            **arrays,
        )

    @classmethod
    def load(cls, path: Path) -> "Prior":
        """Read a prior's file. Raises NetworkUnavailable if it is damaged or cannot be read."""
        try:
            with path.open("rb") as stream, np.load(stream) as file:
                return cls(
                    views={name: _read_view(file, name) for name in file["views"].tolist()},
                    max_damage=file["hopeless"].item(),
                    strictest_rate=file["strictest_rate"].item(),
                    fingerprint=file["fingerprint"].item(),
                    ranges=json.loads(file["ranges"].item()),
                )
        except OSError as error:
            raise NetworkUnavailable(f"Cannot read the prior {path}: {error.strerror}.") from None
        except (BadZipFile, EOFError, KeyError, ValueError, zlib.error):
            raise NetworkUnavailable(
                f"{path} is damaged. Copy it again, or run `facecca calibrate`."
            ) from None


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
