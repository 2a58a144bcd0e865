"""Holds what the sections of one run share: the sets, the engines and the peer."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from app.evaluation.tally import Share, Tally
from app.settings import Settings
from benchmarks.contenders.contender import Contender
from benchmarks.contenders.engine import EngineContender
from benchmarks.contenders.sface import SFaceContender
from benchmarks.face_set import FaceSet
from benchmarks.networks import engine_on
from benchmarks.trial import Trial
from model.options import EngineName

RATES = ("Strangers named", "Known missed", "OpenCV named", "OpenCV missed")


class Bench:
    """Loads each set and each engine when a section first needs it."""

    def __init__(self, data: Path, network: str, cache_folder: Path | None) -> None:
        self.data, self.network = data, network
        self.faces = cache(lambda name: FaceSet.read(data / name))
        self._engines = cache(lambda name: EngineContender(engine_on(name, network), cache_folder))
        self._peer = SFaceContender(Settings().models, cache_folder)

    def engine(self, name: EngineName = "deep") -> EngineContender:
        return self._engines(name)

    def contenders(self, name: EngineName = "deep") -> tuple[Contender, Contender]:
        """Return the engine, then the peer."""
        return self.engine(name), self._peer

    def tallies(self, trials: Sequence[Trial], name: EngineName = "deep") -> list[Tally]:
        """Run the same trials on the engine and on the peer."""
        return [each.tally(trials) for each in self.contenders(name)]

    def rates(self, trials: Sequence[Trial], name: EngineName = "deep") -> list[Share | None]:
        return rates_of(self.tallies(trials, name))


def rates_of(tallies: Sequence[Tally]) -> list[Share | None]:
    """Return the cells under `RATES`, from the engine's tally and the peer's."""
    return [rate for tally in tallies for rate in (tally.named, tally.missed)]
