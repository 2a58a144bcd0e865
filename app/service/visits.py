"""Follows one camera for one gallery, and turns the tracker's ids into labels."""

from collections.abc import Callable
from typing import Any

from app.service.results import ModelSummary
from app.service.state.snapshot import Snapshot
from app.service.visit_results import FrameReport, Visit, VisitEvent, VisitingFace, Visits
from model.analysis import Analyser
from model.imaging.picture import Picture
from model.options import DetectOptions
from model.tracking.results import TrackEvent, VisitVerdict
from model.tracking.tracker import Tracker


class VisitFollower:
    """Its methods must be called one at a time. Only `refresh` waits for the store."""

    def __init__(
        self,
        current: Callable[[], tuple[Snapshot, ModelSummary]],
        analyser: Analyser,
        options: DetectOptions,
        *,
        clip: bool,
    ) -> None:
        """A `clip` is a recording, whose visits are answered together at its end."""
        self._current, self._clip = current, clip
        self._limits, self.min_face = analyser.limits, options.min_face
        self._snapshot, self.model = current()
        recogniser, rate = self._snapshot.recogniser, self.model.false_match_rate
        self._tracker = Tracker(analyser, options, recogniser, rate, patient=clip)
        self._ended: list[TrackEvent] = []

    @property
    def threshold(self) -> float:
        return self._snapshot.recogniser.threshold(self.model.false_match_rate)

    def refresh(self) -> None:
        """Take the gallery's newest model. Raises if the caller may no longer use it."""
        self._snapshot, self.model = self._current()
        self._tracker.use(self._snapshot.recogniser)

    def see_image(self, image: bytes, time: float) -> FrameReport:
        """Decode the next frame from an image file, and analyse it."""
        return self.see(Picture(image, self._limits, self.min_face), time)

    def see(self, picture: Picture, time: float) -> FrameReport:
        """Analyse the next frame. `time` is in seconds."""
        faces = [
            VisitingFace(
                face.visit, face.box, face.decided, best=face.best, **self._fields(face.verdict)
            )
            for face in self._tracker.see(picture, time)
        ]
        return FrameReport(faces, self._events())

    def wait(self, time: float) -> list[VisitEvent]:
        """Let time pass with no frame."""
        self._tracker.wait(time)
        return self._events()

    def finish(self) -> list[VisitEvent]:
        """End every visit."""
        self._tracker.finish()
        return self._events()

    def visits(self) -> Visits:
        """End a clip, and return all its visits."""
        self.finish()
        visits = [
            Visit(
                start=each.start,
                end=each.end,
                frames=each.frames,
                box=each.box,
                **self._fields(each.verdict),
            )
            for each in sorted(self._ended, key=lambda each: (each.start, each.visit))
        ]
        return Visits(visits, self.threshold, self.model)

    def _events(self) -> list[VisitEvent]:
        events = self._tracker.take_events()
        if self._clip:
            self._ended += [each for each in events if each.kind == "left"]
        return [
            VisitEvent(each.kind, each.visit, time=each.end, **self._fields(each.verdict))
            for each in events
        ]

    def _fields(self, verdict: VisitVerdict) -> dict[str, Any]:
        """What every answer says of a verdict. A person who has been erased since has no name."""
        person = self._snapshot.directory.people.get(verdict.person or "")
        if verdict.person and not person:
            verdict = VisitVerdict(reason="unknown", live=verdict.live)
        return {
            "label": person.label if person else None,
            "score": verdict.score,
            "reason": verdict.reason,
            "metadata": person.metadata if person else None,
            "live": verdict.live,
        }
