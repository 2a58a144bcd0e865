"""Answers a stream's frames with their faces and events. docs/video.md has the protocol."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from time import monotonic

from app.api.errors import ApiError, busy, too_large, translate
from app.api.streams.inbox import Inbox, Received
from app.api.streams.socket import ApiSocket
from app.resources import MEGABYTE
from app.service.visit_results import FrameReport, VisitEvent
from app.service.visits import VisitFollower
from model.errors import ModelError
from model.options import DetectOptions

TICK_SECONDS = 1.0  # with no frames, the key is checked and visits are ended this often


async def serve(socket: ApiSocket, options: DetectOptions, rate: float | None) -> None:
    """Serve one stream until its client ends it."""
    context = socket.context
    with _counted_as_open(socket), context.upload_budget.track(socket.receive) as upload:
        follower = await socket.run_io(
            socket.gallery.follow, context.service.analyser, options, rate, clip=False
        )
        with closing(Inbox(socket, upload)) as inbox:
            reading = asyncio.create_task(inbox.read())
            try:
                await _Session(socket, follower, inbox).run()
            finally:
                reading.cancel()


@contextmanager
def _counted_as_open(socket: ApiSocket) -> Iterator[None]:
    metrics, limit = socket.context.metrics, socket.context.settings.max_streams
    if metrics.open_streams >= limit:
        raise busy(f"{limit} streams are already open.")
    metrics.open_streams += 1
    try:
        yield
    finally:
        metrics.open_streams -= 1


class _Session:
    def __init__(self, socket: ApiSocket, follower: VisitFollower, inbox: Inbox) -> None:
        self._socket, self._follower, self._inbox = socket, follower, inbox
        self._metrics = socket.context.metrics
        self._dropped = 0
        self._next_tick = monotonic() + TICK_SECONDS

    async def run(self) -> None:
        socket, follower, inbox = self._socket, self._follower, self._inbox
        await socket.send_message("ready", threshold=follower.threshold, model=follower.model)
        while inbox.waiting or not inbox.ended:
            await self._step()
        await socket.run_io(follower.refresh)
        await socket.send_message(
            "events", events=self._counted(await socket.run_analysis(follower.finish))
        )

    async def _step(self) -> None:
        """Answer the next frame. If none has been usable for a while, let time pass instead."""
        socket, inbox = self._socket, self._inbox
        frame = await inbox.take(self._next_tick - monotonic())
        await socket.run_io(self._follower.refresh)
        if frame:
            await self._answer(frame)
        if monotonic() >= self._next_tick and not inbox.waiting:
            self._next_tick = monotonic() + TICK_SECONDS
            if events := await socket.run_analysis(partial(self._follower.wait, inbox.now)):
                await socket.send_message("events", events=self._counted(events))

    async def _answer(self, frame: Received) -> None:
        socket, began = self._socket, monotonic()
        self._dropped += frame.dropped
        self._metrics.count_frames("dropped", frame.dropped)
        try:
            report = await self._analyse(frame)
        except (ApiError, ModelError) as error:
            self._metrics.count_frames("refused")
            await socket.send_error(translate(error), frame=frame.number)
            return
        self._metrics.count_frames("analysed")
        self._metrics.observe(socket["route"].path, monotonic() - began, socket.stages)
        socket.stages.clear()
        await socket.send_message(
            "frame",
            frame=frame.number,
            time=frame.time,
            dropped=self._dropped,
            faces=report.faces,
            events=self._counted(report.events),
        )
        self._dropped, self._next_tick = 0, monotonic() + TICK_SECONDS

    async def _analyse(self, frame: Received) -> FrameReport:
        context = self._socket.context
        if len(frame.image) > (limit := context.settings.max_frame_mb * MEGABYTE):
            raise too_large("A frame", limit, "Send it smaller, as a JPEG.")
        work = partial(self._follower.see_image, frame.image, frame.time)
        room = context.pools.decoding.room_for(frame.image, self._follower.min_face)
        return await self._socket.run_analysis(work, room)

    def _counted(self, events: list[VisitEvent]) -> list[VisitEvent]:
        """Count the arrivals in the metrics, and return the events unchanged."""
        self._metrics.count_visits(each.reason for each in events if each.event == "arrived")
        return events
