"""Finds the time of each of a clip's frames, from its packets alone."""

import math
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from model.errors import VideoTooLarge
from model.imaging.video.container import damaged
from model.imaging.video.limits import VideoLimits

DEFAULT_FPS = 25.0  # for a clip whose frames have no times, as players assume
MAX_MEAN_FPS = 120  # with the limit on seconds, this limits the frames


class Timeline:
    """Decodes nothing, so a clip that is too long is refused at once, whatever its header says."""

    def __init__(
        self, container: InputContainer, stream: VideoStream, limits: VideoLimits, fps: float | None
    ) -> None:
        format, tick = container.format.name, float(stream.time_base or 0)
        stamps: list[float] = []
        self._key_frames = []
        for index, packet in enumerate(packets(container, stream)):
            if index >= limits.seconds * MAX_MEAN_FPS:
                raise VideoTooLarge(f"The video has over {index} frames. Send it in parts.")
            stamps.append(tick * ((packet.dts if format == "avi" else packet.pts) or 0))
            if packet.is_keyframe:
                self._key_frames.append(index)
        if not stamps:
            raise damaged()

        untimed = format == "mjpeg" or 2 * len(set(stamps)) <= len(stamps)
        if untimed:
            stamps = [index / (fps or DEFAULT_FPS) for index in range(len(stamps))]
        # Frames before 0 were trimmed off. They are there because later ones depend on them.
        start = max(0.0, min(stamps))
        self.times = [round(stamp - start, 6) for stamp in stamps]
        """Seconds since the first frame, for each packet."""
        self.is_exact = stream.codec_context.name == "mjpeg" or not (untimed or format == "avi")
        """If not, the times belong to the frames in the order in which they leave the decoder."""
        limits.check_length(max(self.times))

    def samples(self, interval: float) -> list[float]:
        """Choose the first time, and then each that is at least `interval` after the last one."""
        chosen = [-math.inf]
        for time in sorted(self.times):
            if time >= 0 and time - chosen[-1] >= interval:
                chosen.append(time)
        return chosen[1:]

    def key_frame_before(self, time: float) -> int:
        """The packet of the last key frame but one, which leaves the decoder time to recover."""
        earlier = [key for key in self._key_frames if self.times[key] <= time]
        return earlier[-2] if self.is_exact and len(earlier) > 1 else 0


def packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """Yield the packets from the first key frame on. A camera's recording may begin before one."""
    begun = False
    for packet in container.demux(stream):
        if packet.is_corrupt:
            raise damaged()
        begun = begun or packet.is_keyframe
        if begun and packet.size:
            yield packet
