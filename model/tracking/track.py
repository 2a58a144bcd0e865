"""One visit while it lasts: where its face is, what it has shown, and when to decide."""

from collections import Counter
from typing import Literal

from model.face import Face
from model.tracking.appearance import Thumbnail, chance_of_likeness
from model.tracking.motion import Position
from model.tracking.pool import FacePool, merit
from model.tracking.results import TrackEvent, VisitVerdict
from model.tracking.verdict import VisitMatcher
from model.views.quality import MIN_RELIABLE_WIDTH

# How alike faces must be, as the share of strangers who would be as alike.
SAME_PERSON_CHANCE = 1e-4  # to count as one person
PLAUSIBLE_CHANCE = 1e-2  # the same, where a face is in the right place but is poor

# Seconds between two embeddings of a face whose pixels have hardly changed.
EAGER_INTERVAL = 0.15  # while a verdict is near, or needs confirming
POOR_INTERVAL = 0.35  # until the visit shows a good face
SETTLED_INTERVAL = 0.95  # once more faces are unlikely to change the verdict

RETEST_SECONDS = 0.9  # between two tests, unless the best faces have doubled in number
MIN_FACES_TO_NAME, MIN_FACES_TO_REFUSE = 2, 3  # while the visit lasts

# Seconds to wait for a name, before a verdict without one is announced.
STRANGER_WAIT = 2.0  # from the first good face, for a clear stranger or a spoof
RESEMBLANCE_WAIT = 10.0  # from the first good face, for someone who resembles an enrolled person
LONGEST_WAIT = 30.0  # from the visit's start, for anyone


class Track:
    def __init__(self, visit: int, position: Position, face: Face, thumbnail: Thumbnail) -> None:
        self.visit, self.position = visit, position
        self.displaced: int | None = None
        """The visit in whose place this one began, if any."""
        self.start = self.end = position.time
        self.frames = 1
        self.pool = FacePool()
        self.verdict = VisitVerdict()
        """The latest verdict. Once `decided`, it is the one that was announced."""
        self.decided = False
        self.confirmed = True
        """False while the face in a named person's place cannot be seen to be theirs."""
        self.best_face = face
        self.last_embedded = thumbnail
        self._tests: Counter[str] = Counter()  # how many were of "poor" faces, and of "good" ones
        self._tested: list[Face] = []
        self._test_time = position.time
        self._has_resembled = False
        self.pool.add(position.time, face)

    def needs_embedding(self, thumbnail: Thumbnail) -> bool:
        """Whether a frame could add something, or could show somebody else."""
        time, since = thumbnail.time, self.pool.good_since
        settled = self.decided or (since is not None and time - since > STRANGER_WAIT)
        if self.best_face.liveness or not self.confirmed:
            interval = EAGER_INTERVAL
        elif settled:
            interval = SETTLED_INTERVAL
        else:
            interval = POOR_INTERVAL if since is None else EAGER_INTERVAL
        last = self.last_embedded
        return thumbnail.differs_from(last) or abs(time - last.time) >= interval

    def follow(self, position: Position) -> None:
        """Take a frame in which the face is not embedded."""
        self.position = position
        if self.confirmed:
            self.end = max(self.end, position.time)
            self.frames += 1

    def offer(
        self, position: Position, face: Face, thumbnail: Thumbnail, matcher: VisitMatcher
    ) -> bool:
        """Take a face that is in the right place, unless it is somebody else's."""
        chance, references = self._chance(face, matcher), self.pool.references
        both_good = not face.quality.poor and _has_good_face(references)
        alike = chance <= (SAME_PERSON_CHANCE if both_good else PLAUSIBLE_CHANCE)
        if not alike and _shows_identity(face) and any(map(_shows_identity, references)):
            return False
        if self.verdict.person:
            if self._is_someone_else(face, matcher):
                return False
            self.confirmed = alike and not face.liveness_failure
        self.last_embedded = thumbnail
        if self.confirmed:
            self._add(position.time, face)
        self.follow(position)
        return True

    def is_continued_by(self, later: "Track", matcher: VisitMatcher) -> bool:
        """Whether a track that began after this one was last seen shows the same person."""
        if self.position.time >= later.start:
            return False
        if self.verdict.person and later.verdict.person:
            return self.verdict.person == later.verdict.person
        face = later.pool.recent[-1].face
        if self.verdict.person and (face.liveness_failure or self._is_someone_else(face, matcher)):
            return False
        return self._chance(face, matcher) <= SAME_PERSON_CHANCE

    def absorb(self, later: "Track") -> None:
        """Take over the faces and the position of a track that continues this one."""
        for time, face in later.pool.recent:
            self._add(time, face)
        self.position, self.end, self.confirmed = later.position, later.end, True
        self.last_embedded = later.last_embedded
        self.frames += later.frames

    def is_due_for_test(self) -> bool:
        """Whether the visit has shown enough since its previous test."""
        best, tested = self.pool.best, self._tested
        return len(self.pool.recent) >= MIN_FACES_TO_NAME and (
            len(best) >= 2 * len(tested)
            or (_has_good_face(best) and not _has_good_face(tested))
            or self.verdict.reason == "too_brief"
            or abs(self.last_embedded.time - self._test_time) >= RETEST_SECONDS
        )

    def test(self, matcher: VisitMatcher) -> VisitVerdict:
        """Work out a verdict from the best faces. Testing the same ones again does not count."""
        best = self.pool.best
        kind = "good" if _has_good_face(best) else "poor"
        if best != self._tested:
            self._tests[kind] += 1
        self._tested, self._test_time = best, self.last_embedded.time
        verdict, resembles = matcher.assess(self.pool, max(self._tests[kind], 1))
        self._has_resembled |= resembles and kind == "good"
        return verdict

    def has_waited_enough(self) -> bool:
        """Whether to announce a verdict that has no name."""
        if self.end - self.start >= LONGEST_WAIT:
            return True
        since = self.pool.good_since
        good = sum(not each.face.quality.poor for each in self.pool.recent)
        if since is None or good < MIN_FACES_TO_REFUSE:
            return False
        if self.verdict.reason == "spoof":
            return self.end - since >= STRANGER_WAIT
        if self.verdict.reason not in ("unknown", "ambiguous"):
            return False
        return self.end - since >= (RESEMBLANCE_WAIT if self._has_resembled else STRANGER_WAIT)

    def restart(self, visit: int) -> None:
        """Go on as a new visit, because the verdict that was announced no longer holds."""
        self.visit, self.start, self.frames = visit, self.end, 1
        self.verdict, self.decided, self.confirmed = VisitVerdict(), False, True
        self.best_face = self.pool.recent[-1].face

    def event(self, kind: Literal["arrived", "left"]) -> TrackEvent:
        box = self.best_face.box
        return TrackEvent(kind, self.visit, self.verdict, self.start, self.end, self.frames, box)

    def _add(self, time: float, face: Face) -> None:
        self.pool.add(time, face)
        self.best_face = max(self.best_face, face, key=merit)

    def _is_someone_else(self, face: Face, matcher: VisitMatcher) -> bool:
        """Whether a face gets another name than the visit's, as an enrolled relative's would."""
        return matcher.match([face]).person not in (None, self.verdict.person)

    def _chance(self, face: Face, matcher: VisitMatcher) -> float:
        return chance_of_likeness(matcher.recogniser.engine.views[0], face, self.pool.references)


def _has_good_face(faces: list[Face]) -> bool:
    return not all(face.quality.poor for face in faces)


def _shows_identity(face: Face) -> bool:
    """Whether a face is good enough for a lack of likeness to mean another person."""
    return not face.quality.damaged and face.box.width >= MIN_RELIABLE_WIDTH
