"""A network that embeds an aligned face, as a small settings file describes it."""

import hashlib
import tomllib
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat, ValidationError

from model.arrays import Array
from model.crop import Cutout
from model.errors import NetworkUnavailable
from model.runtime import Network

SETTINGS_FILE = "network.toml"


class Description(BaseModel):
    """The network is given (pixel − mean) / std, with pixels from 0 to 255."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: str
    channels: Literal["RGB", "BGR"]
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]

    @classmethod
    def read(cls, folder: Path) -> "Description":
        path = folder / SETTINGS_FILE
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            faults = (f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
            raise NetworkUnavailable(f"{path} is wrong. {'; '.join(faults)}.") from None
        except (OSError, ValueError) as error:
            raise NetworkUnavailable(f"Cannot read {path} as UTF-8 TOML: {error}") from None

    def digest(self, weights_hash: str) -> str:
        """Differs between any two networks that would embed a face differently."""
        facts = weights_hash + self.model_dump_json(exclude={"file"})
        return hashlib.sha256(facts.encode()).hexdigest()[:16]


class Embedder:
    def __init__(self, description: Description, network: Network) -> None:
        self._network = network
        self._order = slice(None, None, 1 if description.channels == "RGB" else -1)
        self._mean = np.array(description.mean, np.float32)[:, None, None]
        self._std = np.array(description.std, np.float32)[:, None, None]

    def __call__(self, cutout: Cutout) -> Array:
        """float32 (dimensions, 1), at the length that the network gives it."""
        planes = np.ascontiguousarray(cutout.aligned.transpose(2, 0, 1)[self._order])
        output = self._network(((planes - self._mean) / self._std)[None])[0]
        return output.reshape(-1, 1)
