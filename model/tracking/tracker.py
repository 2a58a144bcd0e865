"""Follows the faces in a camera's frames, and gives each visit one verdict.

A face is followed by its position. It is embedded only when that can add something, and the
embedding shows whether it is still the same person. A visit ends when its face has been gone for a
few seconds, and nothing of it is kept. Between visits, most frames are not even searched.
"""

import math
from itertools import count

from model.analysis import Analyser, Describer
from model.detection.detector import Detection
from model.errors import UnusablePhoto
from model.imaging.picture import Picture
from model.options import DetectOptions
from model.recognition.recogniser import Recogniser
from model.timing import stage
from model.tracking.appearance import Thumbnail
from model.tracking.motion import Position, pair
from model.tracking.results import TrackedFace, TrackEvent, VisitVerdict
from model.tracking.scene import Scene
from model.tracking.track import MIN_FACES_TO_REFUSE, Track
from model.tracking.verdict import VisitMatcher

MAX_GAP_SECONDS = 5.0  # a face that comes back within this time continues its visit
MAX_TRACKS = 256  # bounds the memory, even if the frames' clock stands still


class Tracker:
    """Follows one camera. Only one thread may use it at a time."""

    def __init__(
        self,
        analyser: Analyser,
        options: DetectOptions,
        recogniser: Recogniser,
        rate: float,
        *,
        patient: bool = False,
    ) -> None:
        """A `patient` tracker waits for a name until a visit ends, which suits a recording."""
        self._analyser, self._options, self._rate = analyser, options, rate
        self._matcher, self._patient = VisitMatcher(recogniser, rate), patient
        self._tracks: list[Track] = []
        self._empty_scene: Scene | None = None
        self._time = -math.inf
        self._numbers = count(1)
        self._events: list[TrackEvent] = []

    def see(self, picture: Picture, time: float) -> list[TrackedFace]:
        """Take the next frame, and return its faces, largest first."""
        face_at = self._analyser.describer(picture, self._options)
        detections = self._find(picture, face_at, time)
        # A clock that steps back a little is held still. A larger step back ends every visit.
        if 0 < self._time - time <= MAX_GAP_SECONDS:
            time = self._time
        self._time = time
        self.wait(time)
        tracks = self._follow(picture, detections, face_at, time)
        with stage("match"):
            tracks = [self._update(track) for track in tracks]
        faces = zip(tracks, detections, strict=True)
        return [_tracked_face(track, detection, picture) for track, detection in faces]

    def wait(self, time: float) -> None:
        """End the visits whose faces have been gone too long by this time."""
        for track in sorted(self._tracks, key=lambda each: each.end):
            if abs(time - track.end) > MAX_GAP_SECONDS or len(self._tracks) > MAX_TRACKS:
                self._end(track)

    def finish(self) -> None:
        """End every visit."""
        self.wait(math.inf)

    def take_events(self) -> list[TrackEvent]:
        """Return what has happened since the last call."""
        events, self._events = self._events, []
        return events

    def use(self, recogniser: Recogniser) -> None:
        """Go on with a retrained model. A name that it no longer gives ends its visit."""
        if recogniser is self._matcher.recogniser:
            return
        self._matcher = VisitMatcher(recogniser, self._rate)
        for track in self._tracks.copy():
            named = track.verdict.person
            if named and self._matcher.match(track.pool.best).person != named:
                self._end(track)

    def _find(self, picture: Picture, face_at: Describer, time: float) -> list[Detection]:
        """Search a frame, unless no visit is open and it repeats a scene that showed no face.

        That scene is the last one searched, not the last one seen, so that slow changes add up.
        """
        with stage("find"):
            scene = None if self._tracks else Scene.of(picture, time, self._options.min_face)
        if scene and self._empty_scene and scene.repeats(self._empty_scene) and not picture.missing:
            return []
        try:
            found = self._analyser.find(picture, self._options, face_at, upright=True)
        except UnusablePhoto:  # this frame lacks the face that was asked for
            found = []
        self._empty_scene = None if found else scene
        return found

    def _follow(
        self, picture: Picture, detections: list[Detection], face_at: Describer, time: float
    ) -> list[Track]:
        """Return each detection's track, which is a new one unless the face continues another."""
        earlier = self._tracks.copy()
        found = [Position.of(detection, time) for detection in detections]
        pairs = pair([track.position for track in earlier], found)
        tracks = []
        for index, detection in enumerate(detections):
            track = earlier[pairs[index]] if index in pairs else None
            position = Position.of(detection, time, track.position if track else None)
            thumbnail = Thumbnail.of(picture, detection, time)
            if track and not track.needs_embedding(thumbnail):
                track.follow(position)
            else:
                face = face_at(detection)
                if not track or not track.offer(position, face, thumbnail, self._matcher):
                    displaced = track.visit if track else None
                    track = Track(next(self._numbers), found[index], face, thumbnail)
                    track.displaced = displaced
                    self._tracks.append(track)
            tracks.append(track)
        return tracks

    def _update(self, track: Track) -> Track:
        """Test a track that is in view. Return it, or the earlier one that it continues."""
        if track.verdict.person:
            return track
        verdict = track.test(self._matcher) if track.is_due_for_test() else track.verdict
        if verdict.person and track.decided:  # announced without a name, and recognised since
            self._events.append(track.event("left"))
            track.restart(next(self._numbers))
        if track.decided:
            return track
        track.verdict = verdict
        for earlier in self._tracks:
            if earlier.is_continued_by(track, self._matcher):
                earlier.absorb(track)
                self._tracks.remove(track)
                return self._update(earlier)
        if verdict.person:
            self._announce(track)
        elif not self._patient and track.has_waited_enough():
            track.verdict = track.test(self._matcher)  # with the faces since its last test
            self._announce(track)
        return track

    def _end(self, track: Track) -> None:
        self._tracks.remove(track)
        if not track.decided:
            track.verdict = track.test(self._matcher)
            if self._is_spurious(track):
                return
            self._announce(track)
        self._events.append(track.event("left"))

    def _is_spurious(self, track: Track) -> bool:
        """Whether a track is one poor, unnamed detection, or another's face briefly hidden."""
        if track.frames == 1 and track.best_face.quality.poor:
            return not track.verdict.person
        return track.frames < MIN_FACES_TO_REFUSE and any(
            each.visit == track.displaced and each.end > track.end for each in self._tracks
        )

    def _announce(self, track: Track) -> None:
        track.decided = True
        self._events.append(track.event("arrived"))


def _tracked_face(track: Track, detection: Detection, picture: Picture) -> TrackedFace:
    box, verdict = detection.box(picture.size), track.verdict
    if not track.confirmed:
        verdict = VisitVerdict(reason="low_quality")
    elif not track.decided and verdict.reason == "unknown":
        verdict = verdict._replace(reason=None)
    time, latest = track.pool.recent[-1]
    best = latest is track.best_face and time == track.position.time
    return TrackedFace(track.visit, box, track.decided and track.confirmed, verdict, best)
