"""Keeps a visit's best faces and its latest ones, in a fixed amount of memory."""

from collections import deque
from typing import NamedTuple

from model.face import Face

MAX_BEST_FACES = 8
MAX_RECENT_FACES = 10
MAX_AGE_SECONDS = 10  # an older face is dropped, unless a poor one would replace a good one
FULL_DETAIL_WIDTH = 112  # pixels; a wider face is shrunk to this before it is embedded


class TimedFace(NamedTuple):
    time: float
    face: Face


def merit(face: Face) -> tuple[bool, float]:
    """Orders faces from worst to best. Any good one is better than any poor one."""
    return not face.quality.poor, face.quality.score * min(face.box.width / FULL_DETAIL_WIDTH, 1)


class FacePool:
    def __init__(self) -> None:
        self.recent: deque[TimedFace] = deque(maxlen=MAX_RECENT_FACES)
        self._best: list[TimedFace] = []
        self.good_since: float | None = None
        """The time of the first good face, which is one whose quality is not `poor`."""

    def add(self, time: float, face: Face) -> None:
        self.recent.append(TimedFace(time, face))
        if self.good_since is None and not face.quality.poor:
            self.good_since = time
        if face.may_match:
            kept = [
                each
                for each in self._best
                if time - each.time <= MAX_AGE_SECONDS
                or (face.quality.poor and not each.face.quality.poor)
            ]
            ranked = sorted([*kept, self.recent[-1]], key=lambda each: merit(each.face))
            self._best = ranked[::-1][:MAX_BEST_FACES]

    @property
    def best(self) -> list[Face]:
        """The faces to be pooled, best first. Poor ones count only if there are no others."""
        faces = [each.face for each in self._best]
        return [face for face in faces if not face.quality.poor] or faces

    @property
    def references(self) -> list[Face]:
        """The faces with which a new one is compared, to tell whether it is the same person."""
        return [*self.best, self.recent[-1].face]
