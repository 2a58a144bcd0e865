"""Reads a live camera in a thread of its own, and keeps only the newest frame."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

import av
from av.container import InputContainer

from app.cli.failure import Failure
from app.cli.watch.frames import Frame, upright
from app.cli.watch.outage import Outage

SILENCE_SECONDS = 10  # a camera that sends no picture for this long counts as gone
MAX_BUSY_SECONDS = 2  # decoding this long without waiting for the camera means falling behind
SHORTEST_WAIT = 0.002  # seconds; a quicker read did not have to wait for its packet


@dataclass(frozen=True)
class CameraInput:
    """What FFmpeg needs to open a camera."""

    address: str = field(repr=False)
    format: str | None
    options: dict[str, str]


class Camera:
    live = True

    def __init__(self, name: str, camera_input: CameraInput, fps: float, rotate: int) -> None:
        self.name, self.working = name, False
        self._input, self._interval, self._rotate = camera_input, 1 / fps, rotate
        self._outage = Outage("camera")
        self._changed = threading.Condition()
        self._newest: av.VideoFrame | None = None
        self._pixel_aspect: Fraction | None = None
        self._failure: Exception | None = None
        self._due = 0.0
        self._closed = threading.Event()
        self._reader = threading.Thread(target=self._read_until_closed, daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._closed.set()
        self._reader.join(1)  # a silent camera would hold it for much longer

    def take(self, timeout: float) -> Frame | None:
        if (early := self._due - time.monotonic()) > 0:
            time.sleep(min(early, timeout))
            if early > timeout:
                return None
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._failure, timeout)
            frame, self._newest = self._newest, None
        if self._failure:
            raise self._failure
        if frame is None:
            return None
        self._due = time.monotonic() + self._interval
        return Frame(upright(frame, self._pixel_aspect, self._rotate))

    def _offer(self, frame: av.VideoFrame | None) -> None:
        with self._changed:
            self._newest, self.working = frame, frame is not None
            self._changed.notify()

    def _read_until_closed(self) -> None:
        try:
            while not self._closed.is_set():
                cause = self._read_once()
                self._offer(None)
                if not self._closed.is_set():
                    self._closed.wait(self._outage.failed(cause))
        except Exception as error:  # for `take` to raise, in the main thread
            self._failure = error

    def _read_once(self) -> str:
        """Connect, offer frames for as long as they come, and return why they ended."""
        last_frame, cause = time.monotonic(), "its video ended"
        try:
            with av.open(
                self._input.address,
                format=self._input.format,
                container_options=self._input.options,
                timeout=SILENCE_SECONDS,
                metadata_errors="ignore",
            ) as container:
                for frame in decode_live(container):
                    if self._closed.is_set():
                        break
                    last_frame = time.monotonic()
                    self._pixel_aspect = container.streams.video[0].sample_aspect_ratio
                    self._outage.connected()
                    self._offer(frame)
        except av.FFmpegError as error:
            # Many cameras lock an account after a few wrong passwords.
            if isinstance(error, av.HTTPUnauthorizedError) and not self._outage.ever_connected:
                message = "The camera refuses the user name or password in its address."
                raise Failure("camera_refused", message) from None
            cause = str(error.strerror)  # the error's whole text quotes the address
        # FFmpeg reports a timeout in several ways, depending on the protocol.
        if time.monotonic() - last_frame >= SILENCE_SECONDS:
            return f"it sent no picture for {SILENCE_SECONDS} seconds"
        return cause


def decode_live(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Yield frames until they stop coming. If decoding falls behind, skip to a key frame."""
    if not container.streams.video:
        return
    video, skipping = container.streams.video[0], False
    asked = last_wait = last_frame = time.monotonic()
    for packet in container.demux():  # sound too, or a stream with only that would never time out
        now = time.monotonic()
        if now - last_frame >= SILENCE_SECONDS:
            return
        if now - asked > SHORTEST_WAIT:
            last_wait = now
        if packet.stream is video:
            skipping = not packet.is_keyframe and (skipping or now - last_wait > MAX_BUSY_SECONDS)
            if not skipping:
                with suppress(av.InvalidDataError):  # one damaged packet
                    for frame in video.decode(packet):
                        last_frame = time.monotonic()
                        yield frame
        asked = time.monotonic()
