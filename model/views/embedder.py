"""A network that embeds an aligned face, as a small settings file describes it."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, ValidationError

from model.arrays import Array
from model.errors import NetworkUnavailable
from model.imaging.crop import BLANK, DecodedCrop
from model.networks.names import DESCRIPTION_FILE
from model.networks.quantise import quantised
from model.networks.ranges import Ranges, measure_ranges
from model.networks.runtime import Network
from model.networks.weights import load_weights
from model.options import CPU


class NetworkSource(BaseModel):
    """Says where a network's file is downloaded from. An address may be that of a zip with it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    urls: tuple[Annotated[str, Field(pattern=r"^https?://[!-~]+$")], ...] = Field(min_length=1)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    """The hash of the network's own file, even if that comes in a zip."""
    terms: str | None = None
    """A restriction on its use, which whoever fetches or runs it is told."""


class NetworkDescription(BaseModel):
    """The network is given (pixel − mean) / std, with pixels from 0 to 255."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: str
    channels: Literal["RGB", "BGR"]
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    quantise: bool = False
    float_convolutions: tuple[NonNegativeInt, NonNegativeInt] = (0, 2)
    """How many of the first convolutions, and of the last, quantising leaves in floats."""
    download: NetworkSource | None = None
    """With this, `file` is in the models folder. Without it, it is beside the description."""

    @classmethod
    def read(cls, folder: Path) -> "NetworkDescription":
        path = folder / DESCRIPTION_FILE
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            faults = (f"{_key(each['loc'])}: {each['msg']}" for each in error.errors())
            raise NetworkUnavailable(f"{path} is wrong. {'; '.join(faults)}.") from None
        except (OSError, ValueError) as error:
            raise NetworkUnavailable(f"Cannot read {path} as UTF-8 TOML: {error}") from None


def _key(location: Iterable[int | str]) -> str:
    return ".".join(part for part in location if isinstance(part, str))


class Embedder:
    def __init__(
        self, description: NetworkDescription, path: Path, provider: str, ranges: Ranges
    ) -> None:
        """`ranges` come from `measure`. With none, the network runs in floats."""
        self._description, self._path = description, path
        self._order = slice(None, None, 1 if description.channels == "RGB" else -1)
        self._mean = np.array(description.mean, np.float32)[:, None, None]
        self._std = np.array(description.std, np.float32)[:, None, None]

        with _naming_the_network(path):
            weights, checksum = load_weights(path)
        settings = description.model_dump_json(include={"channels", "mean", "std", "quantise"})
        checksum.update(settings.encode())
        checksum.update(json.dumps(ranges).encode())
        self.digest = checksum.hexdigest()[:16]
        """Differs between any two networks that would embed a face differently."""
        with _naming_the_network(path):
            rounded = bool(ranges) and provider == CPU
            weights = quantised(weights, ranges) if rounded else weights
            self._network = Network(weights, provider, integers=rounded)
            self(BLANK)

    def __call__(self, crop: DecodedCrop) -> Array:
        """Embed a face as float32 (dimensions, 1), at the length that the network gives it."""
        return self._network(self._batch(crop))[0].reshape(-1, 1)

    def measure(self, crops: Iterable[DecodedCrop]) -> Ranges:
        """What quantising needs to know, if the description asks for that."""
        if not self._description.quantise:
            return {}
        with _naming_the_network(self._path):
            weights, _ = load_weights(self._path)
            return measure_ranges(
                weights, map(self._batch, crops), self._description.float_convolutions
            )

    def _batch(self, crop: DecodedCrop) -> Array:
        planes = np.ascontiguousarray(crop.aligned.transpose(2, 0, 1)[self._order])
        return np.asarray((planes - self._mean) / self._std)[None]


@contextmanager
def _naming_the_network(path: Path) -> Iterator[None]:
    try:
        yield
    except NetworkUnavailable:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise NetworkUnavailable(
            f"{path} is not a usable ONNX network from 1×3×112×112 to one vector: {error}"
        ) from error
