"""A gallery's trained model: an immutable snapshot that names faces."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from model.arrays import Array
from model.calibration.prior import View
from model.cca.projection import Projection
from model.cca.twodcca import Sums
from model.engine import Engine
from model.errors import UnsupportedRate
from model.face import Face
from model.recognition import cross_validation
from model.recognition.index import PeopleIndex
from model.recognition.person import Person
from model.recognition.results import Match, Ranked, Reason, Report, Verdict, ViewReport
from model.recognition.scoring import Scorer, WeightedView, to_score

MAX_FULL_SCAN = 256  # up to this many people, every one is scored in full
SHORTLIST_SIZE = 32  # beyond that, this many for each view
MIN_LEAD = 0.01  # in score, over a second person who also passes; with less, the face is ambiguous
LOOSEST_RATE = 0.5


class Recogniser:
    def __init__(
        self, engine: Engine, people: Iterable[Person] = (), sums: Mapping[str, Array] | None = None
    ) -> None:
        """`sums` is a checkpoint of exactly these people, and saves adding them up again."""
        self.engine = engine
        everyone = {person.id: person for person in people}
        self.people = PeopleIndex(engine.views, {}).changed(everyone)
        self._sums = {
            view.name: Sums(*(sums[f"{view.name}.sums.{part.name}"] for part in fields(Sums)))
            if sums
            else _sums_of(view, everyone.values())
            for view in engine.views
        }
        self._train(earlier=None)

    def changed(self, put: Iterable[Person] = (), drop: Iterable[str] = ()) -> "Recogniser":
        """The model retrained with these people added or replaced, and those ids removed."""
        changes: dict[str, Person | None] = dict.fromkeys(drop)
        changes |= {person.id: person for person in put}
        leaving = [self.people[id] for id in changes if id in self.people]
        arriving = [person for person in changes.values() if person is not None]

        new = copy.copy(self)
        new.people = self.people.changed(changes)
        new._sums = {
            view.name: self._sums[view.name] - _sums_of(view, leaving) + _sums_of(view, arriving)
            if len(new.people) > len(arriving)
            else _sums_of(view, arriving)  # leaves no rounding trace of those who are gone
            for view in self.engine.views
        }
        new._train(self._validation)
        return new

    def identify(
        self, faces: Sequence[Face], *, top: int = 3, rate: float | None = None
    ) -> list[Match]:
        """Name the faces of one photo. A name goes to one face at most: the best."""
        threshold = self.threshold(rate)
        matches = []
        for face in faces:
            ranked = self.rank(self.views_of(face), max(top, 2))
            best, second = [*(each.score for each in ranked), 0, 0][:2]
            reason: Reason | None = None
            if best < threshold:
                reason = why_not(face)
            elif second >= threshold and best - second < MIN_LEAD:
                reason = "ambiguous"
            matches.append(Match(None if reason else ranked[0].person, best, reason, ranked[:top]))

        winners = {match.person: match for match in sorted(matches, key=lambda each: each.score)}
        return [
            replace(match, person=None, reason="ambiguous")
            if match.person and winners[match.person] is not match
            else match
            for match in matches
        ]

    def verify(self, face: Face, person: Person, rate: float | None = None) -> Verdict:
        """Say whether a face is this one person's."""
        score = Scorer(self.weighted_views, [person]).scores([self.views_of(face)]).item()
        return _verdict(score, self.pair_threshold(self._checked(rate)), face)

    def compare(self, face: Face, other: Face, rate: float | None = None) -> Verdict:
        """Say whether two faces are one person's.

        The gallery says nothing of their cameras, so the other face is a gallery of its own.
        """
        view = self.engine.views[0]
        matrix = other.views[view.name]
        alone = WeightedView(view, 1, view.untrained.centred_on(matrix))
        score = Scorer([alone], [Person("", {view.name: matrix[None]})]).scores([face.views]).item()
        bar = view.tail.threshold(view.tail.spread(0), self._checked(rate) / view.margins[1])
        return _verdict(score, float(to_score(np.array(bar))), face, other)

    def rank(self, views: Mapping[str, Array], top: int) -> list[Ranked]:
        """The people most like a face, best first."""
        if not self.people:
            return []
        scorer = self._everyone or self._shortlist(views, top)
        scores = scorer.scores([views])[0]
        return [Ranked(scorer.people[i].id, float(scores[i])) for i in np.argsort(-scores)[:top]]

    def threshold(self, rate: float | None = None) -> float:
        """The score that at most `rate` of strangers reach with anyone in the gallery."""
        return self.pair_threshold(self._checked(rate) / max(len(self.people), 1))

    def pair_threshold(self, rate: float) -> float:
        """The same for one person: the stricter of what the prior and the gallery call for."""
        found, bars = self._validation, np.zeros(2)
        for view, weight, _ in self.weighted_views:
            usual = view.tail.spread(found.averaging)
            margin = view.margins[found.spread is None]
            for index, spread in enumerate((usual, found.spread or usual)):
                bars[index] += weight * view.tail.threshold(spread, rate / margin)
        return float(to_score(bars).max())

    @property
    def weights(self) -> Mapping[str, float]:
        """The weight of each view that has any. They add up to one."""
        return self._validation.weights

    def projection(self, view: View) -> Projection:
        """A view's trained projection. That of a view with no weight is solved only on demand."""
        if view.name not in self._projections:
            trained = view.train(self._sums[view.name]) if self.people else view.untrained
            self._projections[view.name] = trained
        return self._projections[view.name]

    def report(self, rate: float | None = None) -> Report:
        threshold, found = self.threshold(rate), self._validation
        tail = max(self.weighted_views, key=lambda each: each.weight).view.tail
        each_pair = tail.rate(found.spread or tail.spread(found.averaging), 2 * threshold - 1)
        missed = to_score(found.genuine) < threshold
        views = [
            ViewReport(
                view.name,
                self.weights.get(view.name, 0),
                self.projection(view).correlations.tolist(),
            )
            for view in self.engine.views
        ]
        return Report(
            threshold,
            self.engine.strictest_rate,
            min(each_pair * len(self.people), self._checked(rate)),
            float(missed.mean()) if len(missed) else None,
            views,
        )

    def checkpoint(self) -> tuple[list[str], dict[str, Array]]:
        """The id of each row of `features`, and the arrays to keep."""
        arrays: dict[str, Array] = {}
        for view in self.engine.views:
            projection = self.projection(view)
            parts = {"mean": projection.mean, "left": projection.left, "right": projection.right}
            parts |= {f"sums.{key}": part for key, part in vars(self._sums[view.name]).items()}
            arrays |= {
                f"{view.name}.{key}": part for key, part in parts.items() if part is not None
            }

        if not self.people:
            return [], arrays | {"features": np.empty((0, 0), np.float32)}
        ids, features = (
            self._everyone or Scorer(self.weighted_views, list(self.people.values()))
        ).features()
        return ids, arrays | {"features": features}

    def _train(self, earlier: cross_validation.CrossValidation | None) -> None:
        sample = self.people.sample(cross_validation.MAX_PEOPLE)
        self._validation = cross_validation.cross_validate(self.engine.views, sample, earlier)
        self._projections: dict[str, Projection] = {}
        self.weighted_views = [
            WeightedView(view, self.weights[view.name], self.projection(view))
            for view in self.engine.views
            if view.name in self.weights
        ]
        few = 0 < len(self.people) <= MAX_FULL_SCAN
        self._everyone = Scorer(self.weighted_views, list(self.people.values())) if few else None

    def views_of(self, face: Face) -> dict[str, Array]:
        """The views that have weight. Any that the face lacks are made from its crop."""
        return {
            view.name: face.views[view.name] if view.name in face.views else view.extract(face.crop)
            for view, _, _ in self.weighted_views
        }

    def _shortlist(self, views: Mapping[str, Array], top: int) -> Scorer:
        count = min(max(SHORTLIST_SIZE, top), len(self.people) - 1)
        near = (
            self.people.nearest(view, views[view.name], count) for view, _, _ in self.weighted_views
        )
        return Scorer(self.weighted_views, list({person: None for some in near for person in some}))

    def _checked(self, rate: float | None) -> float:
        if rate is None:
            return self.engine.default_rate
        if not self.engine.strictest_rate <= rate <= LOOSEST_RATE:
            raise UnsupportedRate(
                f"The {self.engine.name} engine has evidence for false-match rates from "
                f"{self.engine.strictest_rate:g} to {LOOSEST_RATE:g}, not for {rate:g}."
            )
        return rate


def _sums_of(view: View, people: Iterable[Person]) -> Sums:
    return view.sums([person.views[view.name] for person in people])


def _verdict(score: float, threshold: float, *faces: Face) -> Verdict:
    return Verdict(
        score >= threshold, score, threshold, None if score >= threshold else why_not(*faces)
    )


def why_not(*faces: Face) -> Reason:
    """The reason to give for faces that do not match."""
    return "low_quality" if any(face.quality.poor for face in faces) else "unknown"
