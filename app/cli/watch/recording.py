"""Reads a video file, at whatever pace its frames are taken."""

import math
from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from app.cli.failure import Failure
from app.cli.watch.frames import Frame, upright
from app.cli.watch.outage import notice
from app.terminal import counted
from model.imaging.video.timeline import DEFAULT_FPS


class Recording:
    live = False

    def __init__(self, path: Path, fps: float, rotate: int) -> None:
        self.name, self.working = path.stem, True
        self._sampled = _sample(path, fps, rotate)
        # Reading one frame now reports a wrong file before anything is connected.
        if (first := next(self._sampled, None)) is None:
            raise Failure("bad_video", f"{path} has no video in it.")
        self._frames = chain([first], self._sampled)

    def close(self) -> None:
        self._sampled.close()

    def take(self, timeout: float) -> Frame | None:
        frame = next(self._frames, None)
        self.working = frame is not None
        return frame


def _sample(path: Path, fps: float, rotate: int) -> Generator[Frame, None, None]:
    """Yield the first frame of each 1/fps seconds."""
    try:
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            if not container.streams.video:
                return
            stream, last_interval = container.streams.video[0], -1
            for position, frame in _timed(container, stream):
                # The small addition keeps rounding from moving a frame into the interval before.
                if (interval := math.floor(position * fps + 1e-6)) > last_interval:
                    last_interval = interval
                    yield Frame(upright(frame, stream.sample_aspect_ratio, rotate), position)
    except av.FFmpegError as error:
        raise Failure("bad_video", f"Cannot read {path} as a video: {error.strerror}.") from None


def _timed(container: InputContainer, stream: VideoStream) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield (position in seconds, frame) for each frame."""
    rate = float(stream.guessed_rate or DEFAULT_FPS)
    position, start = 0.0, None
    for number, frame in enumerate(_decoded(container, stream)):
        # AVI does not store when a frame is shown, and a bare stream has no times at all.
        time = number / rate if frame.pts is None or container.format.name == "avi" else frame.time
        if start is None or time - start < position:  # times start again where files were joined
            start = time - position
        position = time - start
        yield position, frame


def _decoded(container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    damaged = 0
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            damaged += 1
    if damaged:
        notice(f"Passed over {counted(damaged, 'damaged frame')} of the file.")
