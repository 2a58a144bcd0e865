"""A gallery's trained model: an immutable snapshot that names faces."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from model.arrays import Array
from model.calibration.likeness import Templates
from model.calibration.view import View
from model.cca.projection import Projection
from model.cca.twodcca import Sums
from model.engine import Engine
from model.errors import UnsupportedRate
from model.face import Face
from model.recognition import cross_validation
from model.recognition.blend import Blend, WeightedView
from model.recognition.index import PeopleIndex
from model.recognition.person import Person
from model.recognition.results import Match, Ranked, Reason, Verdict
from model.recognition.scoring import Scorer, ScoringRule, Views

MAX_FULL_SCAN = 256  # up to this many people, every one is scored in full
SHORTLIST_SIZE = 32  # beyond that, this many for each view
VERIFY_NEIGHBOURS = 8  # the nearest people beside whom a claimed person is scored
MIN_LEAD = 0.01  # in score, over a second person who also passes; with less, the face is ambiguous
REPEAT_STRICTNESS = 30  # how many times stricter the rate is for a name's further faces
LOOSEST_RATE = 0.5


class Recogniser:
    def __init__(
        self, engine: Engine, people: Iterable[Person] = (), sums: Mapping[str, Array] | None = None
    ) -> None:
        """`sums` is a checkpoint of exactly these people, and saves adding them up again."""
        self.engine = engine
        everyone = {person.id: person for person in people}
        self.people = PeopleIndex(engine.views[:1], {}).changed(everyone)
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
            view.name: self._sums[view.name] + _change_in_sums(view, leaving, arriving)
            if len(new.people) > len(arriving)
            else _sums_of(view, arriving)  # leaves no rounding trace of those who are gone
            for view in self.engine.views
        }
        new._train(self._validation)
        return new

    def identify(
        self, faces: Sequence[Face], *, top: int = 3, rate: float | None = None
    ) -> list[Match]:
        """Name the faces of one photo.

        A name goes to its best face, and to another only if that is a clear match. Someone may
        show twice, as in a mirror, but more often the other face is a relative's.
        """
        threshold = self.threshold(rate)
        usable = [self.views_of(face) for face in faces if face.may_match]
        rankings, matches = iter(self._rank_each(usable, max(top, 2))), []
        for face in faces:
            ranked = next(rankings) if face.may_match else []
            best, second = [*(each.score for each in ranked), 0, 0][:2]
            reason: Reason | None = None
            if best < threshold:
                reason = why_not(face)
            elif second >= threshold and best - second < MIN_LEAD:
                reason = "ambiguous"
            matches.append(Match(None if reason else ranked[0].person, best, reason, ranked[:top]))

        winners = {match.person: match for match in sorted(matches, key=lambda each: each.score)}
        clear = self.rule.threshold(self._checked(rate) / REPEAT_STRICTNESS, len(self.people))
        return [
            replace(match, person=None, reason="ambiguous")
            if match.person and winners[match.person] is not match and match.score < clear
            else match
            for match in matches
        ]

    def verify(
        self, face: Face, person: Person, rate: float | None = None, chances: int = 1
    ) -> Verdict:
        """Say whether a face is this one person's.

        `chances` is the number of comparisons in the request, which share the rate between them.
        """
        views = self.views_of(face)
        nearest = self.rank(views, VERIFY_NEIGHBOURS, without=person.id)
        people = [person, *(self.people[each.person] for each in nearest)]
        score = float(Scorer(self.rule, people).scores([views])[0, 0])
        return _verdict(score, self.rule.threshold(self._checked(rate) / chances, people=1), face)

    def compare(
        self, face: Face, other: Face, rate: float | None = None, chances: int = 1
    ) -> Verdict:
        """Say whether two faces are one person's. `chances` is as in `verify`.

        The gallery says nothing of their cameras, so the other face is a gallery of its own.
        """
        view = self.engine.views[0]
        matrix = other.views[view.name]
        alone = Blend([WeightedView(view, 1, view.untrained.centred_on(matrix))], None)
        rule = ScoringRule([alone], 1, self.engine.default_rate)
        score = Scorer(rule, [Person("", {view.name: matrix[None]})]).scores([face.views]).item()
        threshold = rule.threshold(self._checked(rate) / chances, people=1)
        return _verdict(score, threshold, face, other)

    def rank(self, views: Views, top: int, *, without: str | None = None) -> list[Ranked]:
        """The people most like a face, best first, as if the id `without` were not enrolled."""
        if not self.people:
            return []
        scorer = self._everyone or self._shortlist(views, top + 1)
        left_out = (
            [i for i, each in enumerate(scorer.people) if each.id == without] if without else []
        )
        ranked = scorer.best(scorer.scores([views], left_out)[0], top + 1)
        return [each for each in ranked if each.person != without][:top]

    def threshold(self, rate: float | None = None) -> float:
        """The score that at most `rate` of strangers reach with anyone in the gallery."""
        return self.rule.threshold(self._checked(rate), len(self.people))

    @property
    def weights(self) -> Mapping[str, float]:
        """The weight of each view that has any. They add up to one."""
        return {view.name: weight for view, weight, _ in self.rule.views}

    def views_of(self, face: Face) -> dict[str, Array]:
        """The views that have weight. Any that the face lacks are made from its crop."""
        return {
            view.name: face.views[view.name] if view.name in face.views else view.extract(face.crop)
            for view, _, _ in self.rule.views
        }

    def projection(self, view: View) -> Projection:
        """A view's canonical directions and their correlations, which are solved on demand."""
        if view.name not in self._projections:
            trained = view.train(self._sums[view.name]) if self.people else view.untrained
            self._projections[view.name] = trained
        return self._projections[view.name]

    def checkpoint(self) -> tuple[list[str], dict[str, Array]]:
        """The id of each row of `features`, and the arrays to keep.

        A row is one template's features in all the views, weighted and side by side.
        """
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
        features = []
        for view, weight, _ in self.rule.views:
            people = [person.views[view.name] for person in self.people.values()]
            templates = Templates(view, self.projection(view), people)
            features.append(weight**0.5 * templates.features.identity)
        ids = np.repeat(list(self.people), templates.counts).tolist()
        return ids, arrays | {"features": np.hstack(features)}

    def _train(self, earlier: cross_validation.CrossValidation | None) -> None:
        sample = self.people.sample(cross_validation.MAX_PEOPLE)
        self._validation = cross_validation.cross_validate(self.engine.views, sample, earlier)
        self._projections: dict[str, Projection] = {}
        estimates, blends = self._validation.blends, []
        weighted = self.engine.views[: len(estimates[-1].weights)]
        projections = [view.train(self._sums[view.name], likeness_only=True) for view in weighted]
        for weights, spread in estimates:
            views = list(map(WeightedView, weighted, weights, projections))
            blends.append(Blend(views, spread if any(v.view.adapts for v in views) else None))
        self.rule = ScoringRule(blends, len(self.people), self.engine.default_rate)
        for view in weighted:
            self.people = self.people.with_view(view)
        few = 0 < len(self.people) <= MAX_FULL_SCAN
        self._everyone = Scorer(self.rule, list(self.people.values())) if few else None

    def _rank_each(self, faces: Sequence[Views], top: int) -> list[list[Ranked]]:
        """Rank several faces, in one pass if they need no shortlists."""
        if self._everyone and faces:
            return [self._everyone.best(scores, top) for scores in self._everyone.scores(faces)]
        return [self.rank(views, top) for views in faces]

    def _shortlist(self, views: Views, top: int) -> Scorer:
        count = min(max(SHORTLIST_SIZE, top), len(self.people) - 1)
        near = (
            self.people.nearest(view, views[view.name], count) for view, _, _ in self.rule.views
        )
        return Scorer(self.rule, list({person: None for some in near for person in some}))

    def _checked(self, rate: float | None) -> float:
        if rate is None:
            return self.engine.default_rate
        if not self.engine.strictest_rate <= rate <= LOOSEST_RATE:
            raise UnsupportedRate(
                f"The {self.engine.name} engine has evidence for false-match rates from "
                f"{self.engine.strictest_rate:g} to {LOOSEST_RATE:g}, not for {rate:g}."
            )
        return rate


def why_not(*faces: Face) -> Reason:
    """The reason to give for faces that do not match."""
    for face in faces:
        if face.liveness_failure:
            return face.liveness_failure
    return "low_quality" if any(face.quality.poor for face in faces) else "unknown"


def _verdict(score: float, threshold: float, *faces: Face) -> Verdict:
    # Two damaged photos are alike for their damage, more than any discount can be trusted to undo.
    if not all(face.may_match for face in faces) or sum(f.quality.damaged for f in faces) > 1:
        score = 0.0
    matches = score >= threshold
    return Verdict(matches, score, threshold, None if matches else why_not(*faces), faces[0].live)


def _sums_of(view: View, people: Iterable[Person]) -> Sums:
    return view.sums(person.views[view.name] for person in people)


def _change_in_sums(view: View, leaving: Sequence[Person], arriving: Sequence[Person]) -> Sums:
    """One person who only gains faces costs just those faces, however many they have already."""
    if len(leaving) == len(arriving) == 1:
        before, after = leaving[0].views[view.name], arriving[0].views[view.name]
        if len(after) > len(before) and np.array_equal(after[: len(before)], before):
            return Sums.of_growth(after, len(before))
    return _sums_of(view, arriving) - _sums_of(view, leaving)
