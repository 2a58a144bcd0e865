import socket
import struct
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest

from app.resources import MIN_DECODING_BYTES
from model.errors import BadVideo, VideoTooLarge
from model.imaging.video.clip import Clip
from model.imaging.video.limits import VideoLimits
from tests.clips import clip, joined
from tests.faces import portrait

PICTURE = np.asarray(portrait("collins").resize((128, 96)))
MOVING = [np.roll(PICTURE, 2 * step, axis=1) for step in range(25)]
KINDS = {
    "h264 mp4, index last": {},
    "h264 mp4, fragmented": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "h264 mp4 with sound": {"audio": True},
    "h264 mkv": {"format": "matroska"},
    "h264 open gops": {"encoder": {"x264-params": "keyint=6:open-gop=1:b-adapt=0"}},
    "h264 intra refresh": {"encoder": {"x264-params": "keyint=6:intra-refresh=1"}},
    "h265 open gops": {"codec": "libx265", "encoder": {"g": "6"}},
    "h264 avi": {"format": "avi"},
    "h264 full range": {"pix_fmt": "yuvj420p"},
    "h265 mov": {"format": "mov", "codec": "libx265"},
    "h265 10 bits": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "mpeg4 avi": {"format": "avi", "codec": "mpeg4"},
    "vp9 webm": {"format": "webm", "codec": "libvpx-vp9", "audio": True},
    "a browser's vp8": {"format": "webm", "codec": "libvpx", "muxer": {"live": "1"}},
    "mjpeg avi": {"format": "avi", "codec": "mjpeg"},
    "bare mjpeg": {"format": "mjpeg", "codec": "mjpeg"},
    "multipart mjpeg": {"format": "mpjpeg", "codec": "mjpeg"},
}


@pytest.fixture(scope="module", params=KINDS)
def video(request):
    return clip(MOVING, **KINDS[request.param])


def frames(data, interval=0.0, **limits):
    return list(Clip(data, VideoLimits(**limits)).frames(interval))


def error(frame, expected):
    return np.abs(frame.pixels().astype(int) - expected).mean()


def test_every_kind_of_clip_gives_its_frames_and_times(video):
    decoded = frames(video)
    assert [frame.time for frame in decoded] == pytest.approx(np.arange(25) / 25, abs=0.002)
    assert max(map(error, decoded, MOVING)) < 9


def test_sampled_frames_are_evenly_spaced_and_the_same_as_when_none_is_skipped(video):
    sampled = [frame for frame in frames(video, 0.18) if frame.sampled]
    for frame, expected in zip(sampled, frames(video)[::5], strict=True):
        assert (frame.time, error(frame, expected.pixels())) == (expected.time, 0)


def test_frames_that_share_a_time_are_sampled_once():
    data = joined(clip(MOVING[:8], "webm", "libvpx"), step=0.0007)
    assert [frame.sampled for frame in frames(data, 0.18)] == [True] + [False] * 7


@pytest.mark.parametrize("last", [14, 16])
def test_decoding_can_go_on_from_any_time(video, last):
    every = frames(video, 0.18)
    rest = list(Clip(video).frames(0.18, after=last / 25 + 0.01))
    expected = [frame for frame in every if frame.time > last / 25 + 0.01]
    assert [(f.time, f.sampled) for f in rest] == [(f.time, f.sampled) for f in expected]
    assert error(rest[0], expected[0].pixels()) == 0


def test_frames_that_nothing_depends_on_are_skipped():
    assert len(frames(clip(MOVING, "avi", "mjpeg"), 0.18)) == 5
    assert len(frames(clip(MOVING, encoder={"x264-params": "b-adapt=0"}), 0.18)) < 18


@pytest.mark.parametrize("share", [0.02, 0.5, 0.8, 0.95])
def test_a_clip_that_is_cut_short_is_refused(video, share):
    with pytest.raises(BadVideo):
        frames(video[: int(share * len(video))], 0.18)


@pytest.mark.parametrize("kind", ["h264 mp4, index last", "h264 mkv", "mpeg4 avi", "h265 mov"])
def test_a_clip_with_a_hole_is_refused(kind):
    data = bytearray(clip(MOVING, **KINDS[kind]))
    start, length = len(data) // 2, len(data) // 4
    data[start : start + length] = bytes(length)
    with pytest.raises(BadVideo):
        frames(bytes(data))


def test_random_damage_raises_nothing_unexpected(video):
    random = np.random.default_rng(1)
    for _ in range(20):
        data = np.frombuffer(video, np.uint8).copy()
        data[random.integers(len(data), size=8)] = random.integers(256, size=8)
        with suppress(BadVideo, VideoTooLarge):
            assert all(frame.pixels().shape[2] == 3 for frame in frames(data.tobytes(), 0.18))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_rotation_tag_is_applied(turns, mirrored):
    [frame] = frames(clip([PICTURE], rotation=90 * turns, mirrored=mirrored))
    assert error(frame, np.rot90(PICTURE, turns)[:, :: -1 if mirrored else 1]) < 9


def test_ordinary_full_hd_fits_the_least_memory_that_a_server_has():
    data = clip([np.zeros((1080, 1920, 3), np.uint8)])
    assert len(frames(data, decoding_bytes=MIN_DECODING_BYTES)) == 1


def test_pixels_that_are_not_square_are_stretched():
    [frame] = frames(clip([PICTURE], pixel_aspect=Fraction(3, 2)))
    assert frame.pixels().shape == (96, 192, 3)


def test_a_variable_frame_rate_keeps_its_times():
    times = [0, 0.03, 0.5, 0.52, 2, 2.75]
    assert [frame.time for frame in frames(clip(MOVING[:6], times=times))] == times


def test_frames_with_no_times_are_spaced_by_fps():
    bare = Clip(clip(MOVING[:3], "mjpeg", "mjpeg"), fps=2)
    assert [frame.time for frame in bare.frames()] == [0, 0.5, 1]


def test_length_is_judged_by_the_frames_and_before_decoding():
    unannounced = clip(MOVING, "webm", "libvpx", fps=5, muxer={"live": "1"})
    standing_still = joined(*[clip(MOVING, "webm", "libvpx")] * 4, step=0)
    crowded = joined(*[clip(MOVING, "webm", "libvpx")] * 15, step=0.001)
    for data in unannounced, standing_still, crowded:
        with pytest.raises(VideoTooLarge, match="in parts"):
            Clip(data, VideoLimits(seconds=3))


@pytest.mark.parametrize("codec", ["libx264", "libx265", "libvpx", "libvpx-vp9", "mpeg4", "mjpeg"])
def test_resolution_is_limited_from_the_start_and_midway(codec):
    def black(side):  # in these formats, each key frame carries its own size
        pixels = [np.zeros((side, side, 3), np.uint8)] * 2
        return clip(
            pixels,
            {"libx264": "h264", "libx265": "hevc"}.get(codec, "avi"),
            codec,
            encoder={"bf": "0"},
        )

    large, growing = joined(black(1200)), joined(black(64), black(1200))
    assert frames(growing)[-1].pixels().shape == (1200, 1200, 3)
    for data in large, growing:
        with pytest.raises(VideoTooLarge):
            frames(data, megapixels=1)
        with pytest.raises(VideoTooLarge):
            frames(data, decoding_bytes=10 << 20)


def with_external_data(movie, path):
    """Rewrite a MOV, whose index is last, so that its frames are said to be in another file."""
    name = str(path).encode()
    alias = bytes(130) + struct.pack(">hh", 1, 1) + bytes(16)
    alias += struct.pack(">hh", 2, len(name)) + name + bytes(len(name) % 2) + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    data, start = bytearray(movie), movie.rindex(b"dref") + 12
    data[start : start + 12] = entry
    for parent in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        at = movie.rindex(parent) - 4
        struct.pack_into(">I", data, at, int.from_bytes(movie[at : at + 4]) + len(entry) - 12)
    return bytes(data)


def test_a_file_that_points_elsewhere_is_refused_and_nothing_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    local = tmp_path / "local.mov"
    local.write_bytes(movie := clip(MOVING, "mov"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        pointers = [with_external_data(movie, local)]
        for target in local.name, local, f"http://127.0.0.1:{port}/a.mp4":
            pointers += [
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n".encode(),
                f"ffconcat version 1.0\nfile '{target}'\n".encode(),
                '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period>'
                '<AdaptationSet mimeType="video/mp4"><Representation>'
                f"<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>".encode(),
            ]
        pointers.append(f"v=0\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 26\n".encode())
        for pointer in pointers:
            with pytest.raises(BadVideo):
                frames(pointer)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("kind", [{"format": "mpegts"}, {"format": "matroska", "codec": "ffv1"}])
def test_other_containers_and_codecs_are_refused_with_the_list(kind):
    with pytest.raises(BadVideo, match="Send MP4"):
        Clip(clip(MOVING, **kind))
