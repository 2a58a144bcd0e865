"""Keeps a visit's best faces and its latest ones, in a fixed amount of memory."""

from collections import deque
from typing import NamedTuple

from model.face import Face

MAX_BEST_FACES = 8
MAX_RECENT_FACES = 10
MAX_AGE_SECONDS = 10  # an older face makes room, so that a poor start cannot hold for ever
FULL_DETAIL_WIDTH = 112  # pixels, beyond which a face shows a network nothing more


class TimedFace(NamedTuple):
    time: float
    face: Face


def merit(face: Face) -> tuple[bool, float]:
    """Orders faces from worst to best. Any sound one is better than any poor one."""
    return not face.quality.poor, face.quality.score * min(face.box.width / FULL_DETAIL_WIDTH, 1)


def passes_liveness(face: Face) -> bool:
    """Whether a face is live, or was not to be checked."""
    return face.liveness is None or face.liveness.failure is None


class Evidence:
    def __init__(self) -> None:
        self.recent: deque[TimedFace] = deque(maxlen=MAX_RECENT_FACES)
        self._best: list[TimedFace] = []
        self.sound_since: float | None = None
        """When the first face came that was fit to be judged."""

    def add(self, time: float, face: Face) -> None:
        self.recent.append(TimedFace(time, face))
        if self.sound_since is None and not face.quality.poor:
            self.sound_since = time
        if face.quality.is_face and passes_liveness(face):
            kept = [
                each
                for each in self._best
                if time - each.time <= MAX_AGE_SECONDS or merit(each.face)[0] > merit(face)[0]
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
