"""Opens a video from memory. FFmpeg may not follow it to any other file or address."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from model.errors import BadVideo

FORMATS = ("mov", "matroska", "avi", "mjpeg")  # mov covers MP4, and matroska WebM
FRAMES_KEPT = {"h264": 18, "hevc": 18, "vp9": 10, "vp8": 5, "mpeg4": 4, "mjpeg": 2}
"""The codecs that are read, and the most frames that each one's decoder holds at a time."""

START_OF_JPEG = b"\xff\xd8\xff"
WHAT_TO_SEND = (
    "Send MP4, MOV, WebM, MKV, AVI or MJPEG, with H.264, H.265, MPEG-4, VP8, VP9 or MJPEG."
)


@contextmanager
def open_video(data: bytes, max_pixels: int) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Yield the container and its main video stream. FFmpeg's errors become BadVideo."""
    options = {
        "format_whitelist": ",".join(FORMATS),
        "codec_whitelist": ",".join(FRAMES_KEPT),
        "protocol_whitelist": "none",
        "max_streams": "32",
        "max_pixels": str(max_pixels),
        "skip_frame": "all",  # opening needs only the frames' headers
        "threads": "1",
    }
    # The reader of bare MJPEG passes over multipart headers, which cameras write in many ways.
    if data[:8].lstrip().startswith(b"--"):
        data = data[data.find(START_OF_JPEG) :]
    format = "mjpeg" if data.startswith(START_OF_JPEG) else None
    try:
        container = av.open(
            io.BytesIO(data), "r", format, options, io_open=_refuse, metadata_errors="ignore"
        )
    except (av.FFmpegError, ValueError, OverflowError):  # the last two come from impossible seeks
        problem = "The file is cut short, or is not a video that can be read."
        raise BadVideo(f"{problem} {WHAT_TO_SEND}") from None
    with container:
        try:
            yield container, _main_stream(container)
        except (av.FFmpegError, ValueError, OverflowError) as error:
            raise damaged() from error


def damaged() -> BadVideo:
    return BadVideo("The video is damaged or cut short. Send it again, whole.")


def _main_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        readable = stream.codec_context and stream.codec_context.name in FRAMES_KEPT
        if readable and Disposition.attached_pic not in stream.disposition:  # not cover art
            return stream
    raise BadVideo(f"The file has no video in a codec that can be read. {WHAT_TO_SEND}")


def _refuse(*_: object) -> NoReturn:
    raise BadVideo("The file points at another file or an address. Send the video itself.")
