"""One visit while it lasts: where its face is, what it has shown, and when to decide."""

from typing import Literal

from model.arrays import Array
from model.face import Face
from model.tracking.appearance import chance_of_likeness, is_unchanged
from model.tracking.evidence import Evidence, merit, passes_liveness
from model.tracking.motion import Position
from model.tracking.results import TrackEvent, VisitVerdict
from model.tracking.verdict import Judge
from model.views.quality import MIN_SOUND_WIDTH

# How alike faces must be, as the share of strangers who would be as alike.
SAME_PERSON_CHANCE = 1e-4  # to count as one person
PLAUSIBLE_CHANCE = 1e-2  # the same, where a face is in the right place but is poor

# Seconds between two embeddings of a face whose pixels have hardly changed.
EAGER_INTERVAL, POOR_INTERVAL, SETTLED_INTERVAL = 0.15, 0.35, 0.95
RETEST_SECONDS = 0.9  # between two tests, unless the best faces have doubled in number
MIN_FACES_TO_NAME, MIN_FACES_TO_REFUSE = 2, 3  # while the visit lasts
# Seconds to wait for a name: for a clear stranger or a spoof, from the first sound face; for one
# who resembles somebody, likewise; and for anyone else, from the start.
STRANGER_WAIT, RESEMBLANCE_WAIT, LONGEST_WAIT = 2.0, 10.0, 30.0


class Track:
    def __init__(self, visit: int, position: Position, face: Face, thumbnail: Array) -> None:
        self.visit, self.position = visit, position
        self.displaced: int | None = None
        """The visit in whose place this one began, if any."""
        self.start = self.end = position.time
        self.frames = 1
        self.evidence = Evidence()
        self.verdict = VisitVerdict()
        """The latest verdict. Once `decided`, it is the one that was announced."""
        self.decided = False
        self.confirmed = True
        """False while the face in a named person's place cannot be seen to be theirs."""
        self.best_face = face
        self._thumbnail, self._embedded = thumbnail, position.time
        self._tests = {True: 0, False: 0}  # so far, on poor faces and on sound ones
        self._tested: list[Face] = []
        self._test_time = position.time
        self._has_resembled = False
        self.evidence.add(position.time, face)

    def needs_embedding(self, thumbnail: Array, time: float) -> bool:
        """Whether a frame could add something, or could show somebody else."""
        since = self.evidence.sound_since
        settled = self.decided or (since is not None and time - since > STRANGER_WAIT)
        if self.best_face.liveness or not self.confirmed:
            interval = EAGER_INTERVAL
        elif settled:
            interval = SETTLED_INTERVAL
        else:
            interval = POOR_INTERVAL if since is None else EAGER_INTERVAL
        changed = not is_unchanged(thumbnail, self._thumbnail)
        return changed or abs(time - self._embedded) >= interval

    def follow(self, position: Position) -> None:
        """Take a frame in which the face is not embedded."""
        self.position = position
        if self.confirmed:
            self.end = max(self.end, position.time)
            self.frames += 1

    def offer(self, position: Position, face: Face, thumbnail: Array, judge: Judge) -> bool:
        """Take a face that is in the right place, unless it is somebody else's."""
        chance, references = self._chance(face, judge), self.evidence.references
        sound = not face.quality.poor and not all(each.quality.poor for each in references)
        alike = chance <= (SAME_PERSON_CHANCE if sound else PLAUSIBLE_CHANCE)
        if not alike and _shows_identity(face) and any(map(_shows_identity, references)):
            return False
        if named := self.verdict.person:
            if judge.match([face]).person not in (None, named):  # such as an enrolled relative
                return False
            self.confirmed = alike and passes_liveness(face)
        self._thumbnail, self._embedded = thumbnail, position.time
        if self.confirmed:
            self._add(position.time, face)
        self.follow(position)
        return True

    def is_continued_by(self, later: "Track", judge: Judge) -> bool:
        """Whether a track that began after this one was last seen shows the same person."""
        if self.position.time >= later.start:
            return False
        if self.verdict.person and later.verdict.person:
            return self.verdict.person == later.verdict.person
        face = later.evidence.recent[-1].face
        if self.verdict.person and (
            not passes_liveness(face)
            or judge.match([face]).person not in (None, self.verdict.person)
        ):
            return False
        return self._chance(face, judge) <= SAME_PERSON_CHANCE

    def absorb(self, later: "Track") -> None:
        for time, face in later.evidence.recent:
            self._add(time, face)
        self.position, self.end, self.confirmed = later.position, later.end, True
        self._thumbnail, self._embedded = later._thumbnail, later._embedded
        self.frames += later.frames

    def test(self, judge: Judge, *, last: bool = False) -> VisitVerdict | None:
        """Judge the visit anew, if it has shown enough since the previous test."""
        best, time = self.evidence.best, self._embedded
        poor = not best or best[0].quality.poor
        if not last:
            was_poor = not self._tested or self._tested[0].quality.poor
            improved = len(best) >= 2 * len(self._tested) or (was_poor and not poor)
            awaits_liveness = self.verdict.reason == "too_brief"
            due = improved or awaits_liveness or abs(time - self._test_time) >= RETEST_SECONDS
            if not due or len(self.evidence.recent) < MIN_FACES_TO_NAME:
                return None
        self._tests[poor] += best != self._tested
        self._tested, self._test_time = best, time
        if not poor and judge.match(best).score >= judge.resemblance:
            self._has_resembled = True
        return judge.verdict(self.evidence, max(self._tests[poor], 1))

    def has_waited_enough(self) -> bool:
        """Whether to announce a verdict that has no name."""
        if self.end - self.start >= LONGEST_WAIT:
            return True
        since = self.evidence.sound_since
        sound = sum(not each.face.quality.poor for each in self.evidence.recent)
        if since is None or sound < MIN_FACES_TO_REFUSE:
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
        self.best_face = self.evidence.recent[-1].face

    def event(self, kind: Literal["arrived", "left"]) -> TrackEvent:
        box = self.best_face.box
        return TrackEvent(kind, self.visit, self.verdict, self.start, self.end, self.frames, box)

    def _add(self, time: float, face: Face) -> None:
        self.evidence.add(time, face)
        self.best_face = max(self.best_face, face, key=merit)

    def _chance(self, face: Face, judge: Judge) -> float:
        return chance_of_likeness(judge.recogniser.engine.views[0], face, self.evidence.references)


def _shows_identity(face: Face) -> bool:
    """Whether a face is good enough for a lack of likeness to mean another person."""
    return not face.quality.damaged and face.box.width >= MIN_SOUND_WIDTH
