"""Decodes a clip from memory, frame by frame, within limits."""

import math
from bisect import bisect
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

import av
from av.container import InputContainer
from av.video.format import VideoFormat
from av.video.stream import VideoStream

from model.arrays import Pixels
from model.errors import VideoTooLarge
from model.imaging.video.container import FRAMES_KEPT, damaged, open_video
from model.imaging.video.ending import is_whole
from model.imaging.video.frame import upright_pixels
from model.imaging.video.limits import VideoLimits
from model.imaging.video.timeline import Timeline, packets

FULL_HD_PIXELS = 1920 * 1088  # any clip may grow to this midway, as a browser's recording does
PADDING = 1.1  # decoders count a frame's pixels with its sides rounded up
RGB_BYTES_PER_PIXEL = 12  # the frame in RGB, and the copies made to turn it and to search it


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds since the clip's first frame."""
    pixels: Callable[[], Pixels]
    """Converts the frame to upright RGB, so a frame that nobody looks at does not cost that."""
    sampled: bool
    """False for a frame that lies between those that the caller asked for."""


class Clip:
    """One uploaded video. Raises BadVideo or VideoTooLarge, at first or while it is decoded."""

    def __init__(
        self, data: bytes, limits: VideoLimits | None = None, fps: float | None = None
    ) -> None:
        """`fps` spaces frames that have no times of their own, such as those of bare MJPEG."""
        self._data, self._limits = data, limits or VideoLimits()
        with self._open() as (container, stream):
            decoder = stream.codec_context
            if not is_whole(data, container.format.name.partition(",")[0]):
                raise damaged()
            self._codec = decoder.name
            cost = self._bytes_per_pixel(decoder.format or _h264_format(decoder.profile))
            self._max_pixels = self._pixel_limit(decoder.width, decoder.height, cost)
            self.memory = math.ceil(self._max_pixels * cost)
            """An upper estimate of what decoding takes, in bytes."""
            self._timeline = Timeline(container, stream, self._limits, fps)

    def frames(
        self, interval: float = 0.0, after: float | None = None
    ) -> Generator[Frame, None, None]:
        """Yield the frames in order of time: all, or those later than `after`.

        One frame every `interval` seconds is `sampled`. The others are left out, unless they had to
        be decoded because further frames depend on them. Those let the caller pause or stop.
        """
        timeline, time, count = self._timeline, 0.0, 0
        samples, first = timeline.samples(interval), self._first_packet_for(after or 0)
        needed = set(samples if timeline.is_exact else timeline.times)
        taken = 0 if after is None else bisect(samples, after)
        with self._open() as (container, stream):
            aspect = stream.sample_aspect_ratio
            for frame in self._decode(container, stream, needed, first):
                if frame.is_corrupt or frame.pts is None:
                    raise damaged()
                self._check_growth(frame)
                index = frame.pts if timeline.is_exact else min(count, len(timeline.times) - 1)
                time, count = max(time, timeline.times[index]), count + 1
                if after is None or time > after:
                    due = bisect(samples, time)
                    yield Frame(time, partial(upright_pixels, frame, aspect), sampled=due > taken)
                    taken = due
        if not count and after is None:
            raise damaged()

    def _open(self) -> AbstractContextManager[tuple[InputContainer, VideoStream]]:
        return open_video(self._data, _padded(self._limits.pixels))

    def _first_packet_for(self, time: float) -> int:
        """Where to start decoding, to get every frame after that time.

        Some encoders spread a key frame over many frames, and the decoder gives none until it has
        them all. If that comes too late, only the clip's start will do.
        """
        times = self._timeline.times
        if first := self._timeline.key_frame_before(time):
            with self._open() as (container, stream):
                frame = next(self._decode(container, stream, set(times), first), None)
                if frame is None or frame.pts is None or times[frame.pts] > time:
                    return 0
        return first

    def _decode(
        self, container: InputContainer, stream: VideoStream, needed: set[float], first: int
    ) -> Iterator[av.VideoFrame]:
        """Decode from the key frame `first`. Each frame has its packet's number as its `pts`."""
        decoder = stream.codec_context
        decoder.thread_count = 1
        # Decoders paint over damage unless told to fail. That of H.264 marks such frames instead,
        # and would also fail on a sound clip that was trimmed without recoding.
        decoder.options = {
            "max_pixels": str(_padded(self._max_pixels)),
            "err_detect": "0" if self._codec == "h264" else "explode",
        }
        try:
            for index, packet in enumerate(packets(container, stream)):
                if index < first:
                    continue
                if self._timeline.times[index] in needed:
                    decoder.skip_frame = "DEFAULT"
                elif self._codec == "mjpeg":  # where no frame depends on another
                    continue
                else:
                    decoder.skip_frame = "NONREF"
                packet.pts = index
                yield from decoder.decode(packet)
            yield from decoder.decode(None)
        except av.FFmpegError as error:
            # Decoders refuse more than `max_pixels` in either of these two ways.
            too_many = decoder.width * decoder.height > self._max_pixels
            if too_many or isinstance(error, av.ArgumentError):
                raise self._grown() from None
            raise

    def _pixel_limit(self, width: int, height: int, bytes_per_pixel: float) -> int:
        """Check the size in the header, and return the most pixels that any frame may have."""
        self._limits.check_size(width, height)
        allowed = self._limits.pixels
        if memory := self._limits.decoding_bytes:
            allowed = min(allowed, int(memory / bytes_per_pixel))
            if width * height > allowed:
                raise VideoTooLarge(
                    f"This video of {width}×{height} pixels needs more than the limit of "
                    f"{memory // 2**20} MB to decode. Send a smaller copy."
                )
        return min(allowed, max(width * height, FULL_HD_PIXELS))

    def _check_growth(self, frame: av.VideoFrame) -> None:
        if frame.width * frame.height * self._bytes_per_pixel(frame.format) > self.memory:
            raise self._grown()

    def _grown(self) -> VideoTooLarge:
        return VideoTooLarge(
            "The video has frames that are larger than its header says, or than the limit of "
            f"{self._limits.megapixels} megapixels. Send a smaller copy, at one resolution."
        )

    def _bytes_per_pixel(self, format: VideoFormat) -> float:
        """Each frame that the decoder keeps has its samples, and half a byte a pixel of motion."""
        samples = format.padded_bits_per_pixel / 8
        return FRAMES_KEPT[self._codec] * (samples + 0.5) + RGB_BYTES_PER_PIXEL


def _padded(pixels: int) -> int:
    return min(int(pixels * PADDING), 2**31 - 1)


def _h264_format(profile: str | None) -> VideoFormat:
    """The largest pixel format that a profile allows. H.264 tells its own only when decoded."""
    deep = {"High 10": "yuv420p10le", "High 4:2:2": "yuv422p10le", "High 4:4:4": "yuv444p10le"}
    formats = (format for name, format in deep.items() if (profile or "").startswith(name))
    return VideoFormat(next(formats, "yuv420p"))
