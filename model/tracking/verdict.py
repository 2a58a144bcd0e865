"""Scores a visit's pooled faces, so that a whole visit is no likelier to be misnamed than a photo.

Two things would favour a stranger, and both are taken off the score. The mean of several faces is
less noisy than one, which raises strangers' highest scores too. And a visit is tested again and
again, so its tests share the false-match rate, however long it lasts. Tests of poor faces have half
of it and tests of good faces the other half, so that a long walk up to the camera costs the good
ones nothing. Of each half, the n-th test gets 1/(n(n + 1)), and those shares add up to one.
"""

from collections import Counter
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import numpy as np

from model.face import Face
from model.recognition.person import stack
from model.recognition.recogniser import Recogniser
from model.recognition.results import Match
from model.tracking.pool import FacePool
from model.tracking.results import VisitReason, VisitVerdict

RESEMBLANCE_RATE = 0.1  # a face resembles a person if only this share of strangers score as high
MIN_LIVE_FACES = 3
MIN_LIVE_SHARE = 0.75


class Assessment(NamedTuple):
    verdict: VisitVerdict
    resembles: bool
    """Whether the faces are so like somebody's that more of them may yet give a name."""


class VisitMatcher:
    """Identifies visits with one model, at one false-match rate."""

    def __init__(self, recogniser: Recogniser, rate: float) -> None:
        self.recogniser, self._rate = recogniser, rate
        self._threshold = recogniser.threshold(rate)
        self._resemblance = recogniser.threshold(max(rate, RESEMBLANCE_RATE))

    def match(self, faces: list[Face]) -> Match:
        """Identify the mean of some faces as if it were one photo."""
        matrices = stack([self.recogniser.views_of(face) for face in faces])
        views = (each.view for each in self.recogniser.rule.views)
        pooled = {view.name: view.templates(matrices[view.name])[0] for view in views}
        face = replace(faces[0], views=pooled, liveness=None)
        return self.recogniser.identify([face], top=1, rate=self._rate)[0]

    def assess(self, pool: FacePool, test: int) -> Assessment:
        """Test a visit for the `test`-th time on faces of this quality, counting from 1."""
        recent = [each.face for each in pool.recent]
        if not (best := pool.best):
            return Assessment(_unless_spoof(VisitVerdict(reason="low_quality"), recent), False)
        match = self.match(best)
        return Assessment(
            self._verdict(match, best, recent, test), match.score >= self._resemblance
        )

    def _verdict(
        self, match: Match, best: list[Face], recent: list[Face], test: int
    ) -> VisitVerdict:
        score = max(match.score - self._penalty(len(best), test), 0)
        if match.person is None or score < self._threshold:
            reason = match.reason or ("low_quality" if best[0].quality.poor else "unknown")
            return _unless_spoof(VisitVerdict(None, score, reason), recent)
        if recent[-1].liveness is None:
            return VisitVerdict(match.person, score)
        # Only the faces that look like this person count, so that nobody else can lend liveness.
        theirs = [face for face in recent if self._resembles(face, match.person)]
        if sum(not face.liveness_failure for face in theirs) < MIN_LIVE_FACES:
            return _unless_spoof(VisitVerdict(reason="too_brief"), theirs or recent)
        return _unless_spoof(VisitVerdict(match.person, score), theirs)

    def _penalty(self, faces: int, test: int) -> float:
        rule = self.recogniser.rule
        stricter = rule.threshold(self._rate / 2 / (test * (test + 1)), rule.people)
        widening = max(each.view.tail.widening_for(np.array(faces)).item() for each in rule.views)
        return stricter - self._threshold + float(widening) / 2  # a score is half a likeness

    def _resembles(self, face: Face, person: str) -> bool:
        nearest = self.match([face]).candidates
        return any(each.person == person and each.score >= self._resemblance for each in nearest)


def _unless_spoof(verdict: VisitVerdict, faces: list[Face]) -> VisitVerdict:
    """Add the faces' liveness to a verdict, or replace it if too many of them fail the check."""
    checks = [face.liveness for face in faces if face.liveness]
    scores = [check.score for check in checks if check.score is not None]
    live = median(scores) if scores else None
    failures: Counter[VisitReason] = Counter(check.failure for check in checks if check.failure)
    if failures.total() > (1 - MIN_LIVE_SHARE) * len(checks):
        return VisitVerdict(reason=failures.most_common(1)[0][0], live=live)
    return verdict._replace(live=live)
