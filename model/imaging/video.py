"""Decodes a clip from memory, frame by frame, within limits.

The clip is read twice. The first pass decodes nothing and finds every frame's time, so a clip that
is too long is refused at once, whatever its header says.
"""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial

import av
from av.container import InputContainer
from av.video.format import VideoFormat
from av.video.stream import VideoStream

from model.arrays import Pixels
from model.errors import VideoTooLarge
from model.imaging.video_container import FRAMES_KEPT, damaged, open_video
from model.imaging.video_ending import is_whole
from model.imaging.video_frame import upright_pixels
from model.imaging.video_limits import VideoLimits

DEFAULT_FPS = 25.0  # for a clip whose frames have no times, as players assume
MAX_MEAN_FPS = 120  # with the limit on seconds, this limits the frames
FULL_HD_PIXELS = 1920 * 1088  # any clip may grow to this midway, as a browser's recording does
PADDING = 1.1  # decoders count a frame's pixels with its sides rounded up
RGB_BYTES_PER_PIXEL = 12  # the frame in RGB, and the copies made to turn it and to search it


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds since the clip's first frame."""
    pixels: Callable[[], Pixels]
    """Converts the frame to upright RGB, so a frame that nobody looks at does not cost that."""


class Clip:
    """One uploaded video. Raises BadVideo or VideoTooLarge, at first or while it is decoded."""

    def __init__(
        self, data: bytes, limits: VideoLimits | None = None, fps: float | None = None
    ) -> None:
        """`fps` spaces frames that have no times of their own, such as those of bare MJPEG."""
        self._data, self._limits = data, limits or VideoLimits()
        with open_video(data, self._padded(self._limits.pixels)) as (container, stream):
            format, decoder = container.format.name.partition(",")[0], stream.codec_context
            if not is_whole(data, format):
                raise damaged()
            self._codec = decoder.name
            self._max_pixels = self._room_for(decoder.width, decoder.height, decoder.format)
            self.memory = math.ceil(self._max_pixels * self._bytes_per_pixel(decoder.format))
            """An upper estimate of what decoding takes, in bytes."""
            stamps, self._key_frames = self._survey(container, stream)
        untimed = format == "mjpeg" or 2 * len(set(stamps)) <= len(stamps)
        if untimed:
            stamps = [index / (fps or DEFAULT_FPS) for index in range(len(stamps))]
        # Without times of showing, which AVI lacks, only decoding every frame tells their order.
        self._counted = (untimed or format == "avi") and self._codec != "mjpeg"
        # Frames before 0 were trimmed off. They are there because later ones depend on them.
        start = max(0.0, min(stamps))
        self._times = [round(stamp - start, 6) for stamp in stamps]  # in the order of decoding
        self._limits.check_length(max(self._times))

    def frames(
        self, interval: float = 0.0, after: float | None = None
    ) -> Generator[Frame, None, None]:
        """Yield the frames in order of time: all, or those later than `after`.

        A caller who needs only a frame every `interval` seconds gets those. Of the others, it gets
        only the ones that had to be decoded because further frames depend on them.
        """
        needed, time, count = _spaced(self._times, 0 if self._counted else interval), 0.0, 0
        first = 0
        if after is not None and not self._counted:
            first = max((key for key in self._key_frames if self._times[key] <= after), default=0)
        with open_video(self._data, self._padded(self._limits.pixels)) as (container, stream):
            aspect = stream.sample_aspect_ratio
            for frame in self._decode(container, stream, needed, first):
                if frame.is_corrupt or frame.pts is None:
                    raise damaged()
                self._check_growth(frame)
                index = min(count, len(self._times) - 1) if self._counted else frame.pts
                time, count = max(time, self._times[index]), count + 1
                if after is None or time > after:
                    yield Frame(time, partial(upright_pixels, frame, aspect))
        if not count:
            raise damaged()

    def _decode(
        self, container: InputContainer, stream: VideoStream, needed: set[float], first: int
    ) -> Iterator[av.VideoFrame]:
        """Decode from the key frame `first`. Each frame has its packet's number as its `pts`."""
        decoder = stream.codec_context
        decoder.thread_count = 1
        decoder.options = {
            "max_pixels": str(self._padded(self._max_pixels)),
            "err_detect": "explode",  # or damage would be painted over
        }
        try:
            for index, packet in enumerate(_packets(container, stream)):
                if index < first:
                    continue
                if self._times[index] in needed:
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
            raise (
                self._grown() if too_many or isinstance(error, av.ArgumentError) else error
            ) from None

    def _survey(
        self, container: InputContainer, stream: VideoStream
    ) -> tuple[list[float], list[int]]:
        """Return each packet's time, and the numbers of the key frames."""
        stamps: list[float] = []
        key_frames = []
        tick, max_frames = float(stream.time_base or 0), self._limits.seconds * MAX_MEAN_FPS
        for packet in _packets(container, stream):
            if packet.is_keyframe:
                key_frames.append(len(stamps))
            stamp = packet.dts if container.format.name == "avi" else packet.pts
            stamps.append(tick * (stamp or 0))
            if len(stamps) > max_frames:
                raise VideoTooLarge(f"The video has over {max_frames} frames. Send it in parts.")
        if not stamps:
            raise damaged()
        return stamps, key_frames

    def _room_for(self, width: int, height: int, format: VideoFormat | None) -> int:
        """Check the size in the header, and return the most pixels that any frame may have."""
        self._limits.check_size(width, height)
        allowed = self._limits.pixels
        if memory := self._limits.decoding_bytes:
            allowed = min(allowed, int(memory / self._bytes_per_pixel(format)))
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

    def _bytes_per_pixel(self, format: VideoFormat | None) -> float:
        """Each frame that the decoder keeps has its samples, and half a byte a pixel of motion."""
        samples = (format.padded_bits_per_pixel if format else 24) / 8
        return FRAMES_KEPT[self._codec] * (samples + 0.5) + RGB_BYTES_PER_PIXEL

    @staticmethod
    def _padded(pixels: int) -> int:
        return min(int(pixels * PADDING), 2**31 - 1)


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """Yield the packets from the first key frame on. A camera's recording may begin before one."""
    begun = False
    for packet in container.demux(stream):
        if packet.is_corrupt:
            raise damaged()
        begun = begun or packet.is_keyframe
        if begun and packet.size:
            yield packet


def _spaced(times: list[float], interval: float) -> set[float]:
    """Choose the first time, and then each that is at least `interval` after the last chosen."""
    chosen = [-math.inf]
    for time in sorted(times):
        if time >= 0 and time - chosen[-1] >= interval:
            chosen.append(time)
    return set(chosen[1:])
