"""Runs trials on one of our engines, with the answers that the service gives by default."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from app.evaluation.tally import BestCandidate, Share, Tally, share
from benchmarks.contenders.contender import Pair, pooled, tally_of
from benchmarks.contenders.faces import AnalysedFaces
from benchmarks.cores import on_every_core
from benchmarks.trial import Photo, Trial, photos_of
from model.engine import Engine
from model.recognition.person import Person, stack
from model.recognition.recogniser import Recogniser


class EngineContender:
    """Looks at each photo only once, however many galleries it is in."""

    def __init__(self, engine: Engine, cache: Path | None) -> None:
        self.engine = engine
        self.enrolments = AnalysedFaces(engine, cache, to_enrol=True)
        self.probes = AnalysedFaces(engine, cache, to_enrol=False)

    def tally(self, trials: Sequence[Trial]) -> Tally:
        self.load(trials)
        return pooled(on_every_core(lambda each: self.answers(self.train(each), each), trials))

    def matched(self, pairs: Sequence[Pair]) -> list[bool]:
        self.probes.load(chain.from_iterable(pairs))
        model = Recogniser(self.engine, [])

        def matches(pair: Pair) -> bool:
            face, other = (self.probes[photo] for photo in pair)
            return bool(face and other and model.compare(face, other).match)

        return on_every_core(matches, pairs)

    def refused(self, photos: Sequence[Photo]) -> Share | None:
        """Count the photos that cannot be enrolled, for a flaw or for want of a face."""
        return share([not face or bool(face.quality.flaw) for face in self.enrolments.load(photos)])

    def not_found(self, photos: Sequence[Photo]) -> Share | None:
        return share([not face or not face.quality.is_face for face in self.probes.load(photos)])

    def load(self, trials: Sequence[Trial]) -> None:
        enrolled, asked = photos_of(trials)
        self.enrolments.load(enrolled)
        self.probes.load(asked)

    def train(self, trial: Trial) -> Recogniser:
        """Enrol the photos of a trial that has been loaded, except those that are refused."""
        views = defaultdict(list)
        for label, photo in trial.enrolled:
            if (face := self.enrolments[photo]) and not face.quality.flaw:
                views[label].append(face.views)
        return Recogniser(self.engine, [Person(label, stack(own)) for label, own in views.items()])

    def answers(self, model: Recogniser, trial: Trial) -> Tally:
        """Identify the photos of a trial that has been loaded, one at a time."""
        faces = (self.probes[photo] for photo in trial.asked)
        matches = (model.identify([face], top=1)[0] if face else None for face in faces)
        return tally_of(trial, list(map(BestCandidate.of, matches)))
