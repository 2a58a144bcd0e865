"""A network that embeds an aligned face, as a small settings file describes it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from model.arrays import Array
from model.errors import NetworkUnavailable
from model.imaging.crop import BLANK, DecodedCrop
from model.networks.description import NetworkDescription
from model.networks.quantise import quantised
from model.networks.ranges import Ranges, measure_ranges
from model.networks.runtime import Network
from model.networks.weights import load_weights
from model.options import CPU

NOT_AN_EMBEDDER = "is not a usable ONNX network from 1×3×112×112 to one vector"
CANNOT_QUANTISE = "cannot be quantised, so set `quantise = false` for it"
RANGES_DO_NOT_FIT = "cannot be quantised as its prior says, so run `facecca calibrate` again"


class Embedder:
    """Turns a face into its embedding. Threads may share it."""

    def __init__(
        self, description: NetworkDescription, path: Path, provider: str, ranges: Ranges
    ) -> None:
        """`ranges` come from `measure`. With none, the network runs in floats."""
        self._description, self._path = description, path
        self._channel_order = slice(None, None, 1 if description.channels == "RGB" else -1)
        self._mean = np.array(description.mean, np.float32)[:, None, None]
        self._std = np.array(description.std, np.float32)[:, None, None]

        with _reporting(path, NOT_AN_EMBEDDER):
            weights, checksum = load_weights(path)
        settings = description.model_dump_json(include={"channels", "mean", "std", "quantise"})
        checksum.update(settings.encode())
        checksum.update(json.dumps(ranges).encode())
        self.digest = checksum.hexdigest()[:16]
        """Identifies the weights, the settings and the ranges, which decide the embeddings."""

        integers = bool(ranges) and provider == CPU
        with _reporting(path, RANGES_DO_NOT_FIT if integers else NOT_AN_EMBEDDER):
            weights = quantised(weights, ranges) if integers else weights
            self._network = Network(weights, provider, integers=integers)
            self(BLANK)

    def __call__(self, crop: DecodedCrop) -> Array:
        """Embed a face as float32 (dimensions, 1), at the length that the network gives it."""
        return self._network(self._batch(crop))[0].reshape(-1, 1)

    def measure(self, crops: Iterable[DecodedCrop]) -> Ranges:
        """Measure the ranges for quantising on typical faces, if the description asks for that."""
        if not self._description.quantise:
            return {}
        with _reporting(self._path, CANNOT_QUANTISE):
            weights, _ = load_weights(self._path)
            batches = map(self._batch, crops)
            ranges = measure_ranges(weights, batches, self._description.float_convolutions)
            # Try them now, while a failure can only mean that this network cannot be quantised.
            Network(quantised(weights, ranges), CPU, integers=True)(self._batch(BLANK))
            return ranges

    def _batch(self, crop: DecodedCrop) -> Array:
        planes = np.ascontiguousarray(crop.aligned.transpose(2, 0, 1)[self._channel_order])
        return np.asarray((planes - self._mean) / self._std)[None]


@contextmanager
def _reporting(path: Path, problem: str) -> Iterator[None]:
    """Turn any failure into a NetworkUnavailable that names the file and the problem."""
    try:
        yield
    except NetworkUnavailable:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base class
        raise NetworkUnavailable(f"{path} {problem}: {error}") from error
