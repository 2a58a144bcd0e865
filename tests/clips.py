"""Makes video clips in memory, through real encoders.

clip([photo(1, 1)] * 25)                                  # a second of H.264 in MP4
clip(frames, "webm", "libvpx-vp9", times=[0, 0.1, 0.5])   # a variable frame rate
"""

import io
from fractions import Fraction

import av
import numpy as np

MILLISECOND = Fraction(1, 1000)
QUICK = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
}


def clip(
    images,
    format="mp4",
    codec="libx264",
    *,
    fps=25,
    times=None,
    pix_fmt=None,
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    audio=False,
    muxer=None,
    encoder=None,
):
    """`images` are RGB, of one size. A player turns them anticlockwise by `rotation` degrees."""
    buffer, images = io.BytesIO(), [np.asarray(image) for image in images]
    with av.open(buffer, "w", format, container_options=muxer or {}) as container:
        sound = container.add_stream("libopus", rate=48000, layout="mono") if audio else None
        stream = container.add_stream(codec, fps, QUICK.get(codec, {}) | (encoder or {}))
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = pix_fmt or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        if codec not in ("libx264", "libx265"):
            stream.bit_rate = 2_000_000
        if times:
            stream.codec_context.time_base = MILLISECOND
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            if times:
                frame.pts, frame.time_base = round(1000 * times[index]), MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 96000), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 48000, 0
            container.mux([*sound.encode(silence), *sound.encode(None)])
    return buffer.getvalue()


def joined(*clips, step=0.04):
    """Put the frames of clips of one codec in one MKV, `step` seconds apart, without recoding."""
    buffer, count, stream = io.BytesIO(), 0, None
    with av.open(buffer, "w", "matroska") as output:
        for data in clips:
            with av.open(io.BytesIO(data)) as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.size:
                        packet.pts = packet.dts = round(1000 * step * count)
                        packet.time_base, packet.stream, packet.duration = MILLISECOND, stream, 0
                        output.mux(packet)
                        count += 1
    return buffer.getvalue()
