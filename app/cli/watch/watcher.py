"""Sends a source's frames to the server one at a time, and passes on the events."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from app.cli.client.remote import MAX_RETRY_SECONDS, Remote
from app.cli.client.stream import (
    ANSWER_SECONDS,
    FrameTooLarge,
    Message,
    Stream,
    StreamIdle,
    StreamLost,
    open_stream,
)
from app.cli.watch.events import Event
from app.cli.watch.frames import Frame, Source, jpeg
from app.cli.watch.outage import FIRST_PAUSE, Outage, notice
from app.cli.watch.stop import POLL_SECONDS, Stop
from app.cli.watch.unknown_pictures import UnknownPictures
from app.cli.watch.visits import Visits
from model.box import Box

STOPPING_SECONDS = 3  # to wait for the server's last events after a signal


@dataclass
class Outputs:
    """Where the results go. None of these may keep the caller waiting."""

    on_event: list[Callable[[Event], None]] = field(default_factory=list)
    on_watching: Callable[[bool], None] | None = None
    """Is told, over and over, whether both the camera and the server are there."""
    pictures: UnknownPictures | None = None


class Watcher:
    def __init__(self, source: Source, camera: str, outputs: Outputs, stop: Stop) -> None:
        self._source, self._camera, self._outputs, self._stop = source, camera, outputs, stop
        self.refused_frames = 0
        self._unanswered: Frame | None = None
        self._last_refusal: str | None = None

    def run(self, remote: Remote, options: dict[str, Any]) -> None:
        """Watch until a file ends or a stop is requested, reconnecting as often as it takes."""
        outage, give_up = Outage("server"), 0.0
        while not self._stop.requested:
            try:
                with open_stream(remote, options) as stream:
                    outage.connected()
                    try:
                        self._watch(stream)
                    finally:
                        give_up = time.monotonic() + MAX_RETRY_SECONDS
                return
            except StreamIdle:  # the camera is away, which has been said already
                continue
            except FrameTooLarge as refusal:
                self._handle_refusal("too_large", f"{refusal.cause}.")
            except StreamLost as lost:
                if self._source.live:
                    self._unanswered = None  # it will be stale
                elif time.monotonic() > give_up:  # a file's run must end, unlike a camera's
                    raise
                if not self._stop.requested:
                    self._stop.sleep(outage.failed(lost.cause))

    def _watch(self, stream: Stream) -> None:
        visits = Visits(self._camera, self._source.live)
        try:
            while not self._stop.requested and (self._source.live or self._source.working):
                self._report_watching(self._source.working)
                if not stream.awaits_answer:
                    self._send_next(stream)
                if message := stream.receive(POLL_SECONDS if stream.awaits_answer else 0):
                    self._handle(message, visits)
            for message in stream.end(STOPPING_SECONDS if self._stop.requested else ANSWER_SECONDS):
                self._handle(message, visits)
        finally:
            for event in visits.departures():
                self._report(event)
            self._report_watching(False)

    def _send_next(self, stream: Stream) -> None:
        self._unanswered = frame = self._unanswered or self._source.take(POLL_SECONDS)
        if frame:
            stream.send(jpeg(frame.picture), frame.position)

    def _handle(self, message: Message, visits: Visits) -> None:
        for face in message.get("faces", ()):
            visits.seen(face["visit"], message["time"])
            if self._outputs.pictures and self._unanswered and face["best"]:
                picture, box = self._unanswered.picture, Box(**face["box"])
                self._outputs.pictures.offer(visits.id(face["visit"]), picture, box)
        if message["type"] == "error":
            self._handle_refusal(message["code"], message["message"])
        elif message["type"] == "frame":
            self._unanswered = None
        for reported in message.get("events", ()):
            self._report(visits.event(reported))

    def _handle_refusal(self, code: str, message: str) -> None:
        if code != self._last_refusal:
            self._last_refusal = code
            notice(f"The server could not use a frame. {message}")
        if code == "busy" and not self._source.live:
            self._stop.sleep(FIRST_PAUSE)  # and then the same frame is sent again
        else:
            self._unanswered = None
            self.refused_frames += 1

    def _report(self, event: Event) -> None:
        if self._outputs.pictures:  # first, so that whoever hears of a stranger finds the picture
            self._outputs.pictures.save(event)
        for output in self._outputs.on_event:
            output(event)

    def _report_watching(self, watching: bool) -> None:
        if self._outputs.on_watching:
            self._outputs.on_watching(watching)
