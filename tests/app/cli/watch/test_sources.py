import signal
import time
from contextlib import closing, contextmanager, suppress
from itertools import count

import av
import pytest
from PIL import Image

from app.cli.failure import Failure
from app.cli.watch import camera
from app.cli.watch.frames import upright
from app.cli.watch.source import open_source
from tests.camera_rig import PASSWORD, http_server, scene, until, write_clip
from tests.faces import encode
from tests.ports import free_port
from tests.proxies import use_proxies


def frames_of(path, fps=5, rotate=0):
    with closing(open_source(str(path), fps, rotate)) as source:
        return list(iter(lambda: source.take(0), None))


@contextmanager
def mjpeg_camera():
    """Yield an address, and the list of what was sent: 25 frames a second, each one lighter."""
    sent = []

    def handle(request):
        request.send_response(200)
        request.send_header("content-type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        with suppress(ConnectionError):
            for grey in count():
                image = encode(Image.new("RGB", (64, 48), (grey % 256,) * 3))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(image)}"
                request.wfile.write(f"{head}\r\n\r\n".encode() + image + b"\r\n")
                sent.append(grey)
                time.sleep(0.04)

    with http_server(handle) as url:
        yield url, sent


def test_a_file_is_sampled_at_its_own_times(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [scene()] * 12)
    assert [frame.position for frame in frames_of(clip, fps=1)] == pytest.approx([0, 1, 2])
    assert [frame.position for frame in frames_of(clip)] == pytest.approx(
        [n / 5 for n in range(12)]
    )


def test_frames_are_turned_by_their_tag_and_then_clockwise_as_asked(tmp_path):
    marked = scene()
    marked.paste("white", (0, 0, 50, 50))
    clip, tagged = write_clip(tmp_path / "clip.mp4", [marked]), tmp_path / "tagged.mp4"
    [turned] = frames_of(clip, rotate=90)
    assert turned.picture.size == (360, 480)
    assert turned.picture.getpixel((350, 10))[0] > 240
    with av.open(tagged, "w") as output:
        stream = output.add_stream("mpeg4", width=480, height=360)
        stream.set_display_rotation(90)
        output.mux(stream.encode(av.VideoFrame.from_image(marked)) + stream.encode())
    assert frames_of(tagged)[0].picture.size == (360, 480)


def test_a_frame_that_is_not_turned_is_copied_only_into_its_picture():
    frame = av.VideoFrame.from_image(scene())
    before = Image.core.get_stats()["new_count"]
    picture = upright(frame, None, rotate=0)
    assert Image.core.get_stats()["new_count"] - before == 1
    assert picture.tobytes() == frame.to_image().tobytes()


def test_what_is_no_source_is_refused(tmp_path):
    (tmp_path / "notes.mp4").write_text("Not a video")
    for text, complaint in {
        str(tmp_path / "notes.mp4"): "as a video",
        "me:secret@camera/door": "not a file",
        "987": "no webcam at /dev/video987",
    }.items():
        with pytest.raises(Failure, match=complaint) as refusal:
            open_source(text, 5, 0)
        assert "secret" not in str(refusal.value)


def test_a_slow_reader_gets_the_newest_frame():
    with mjpeg_camera() as (url, sent), closing(open_source(url, 5, 0)) as source:
        first = until(lambda: source.take(0.1)).picture.getpixel((0, 0))[0]
        until(lambda: sent[-1] > first + 30)
        assert source.take(1).picture.getpixel((0, 0))[0] > first + 20


def test_an_mjpeg_camera_is_not_reached_through_a_proxy(monkeypatch):
    use_proxies(monkeypatch, http_proxy=f"http://127.0.0.1:{free_port()}")
    with mjpeg_camera() as (url, _), closing(open_source(url, 5, 0)) as source:
        until(lambda: source.take(0.1), 10)


def test_a_slow_decoder_skips_to_key_frames(rtsp, tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "MAX_BUSY_SECONDS", 0.2)
    decode, delays = camera.decode_live, []

    def slowly(container):
        for frame in decode(container):
            delays.append(time.monotonic() - frame.time)
            time.sleep(0.6)  # three frames' time
            yield frame

    monkeypatch.setattr(camera, "decode_live", slowly)
    clip = write_clip(tmp_path / "clip.mp4", [scene()] * 100)
    with rtsp.showing(clip), closing(open_source(rtsp.url, 5, 0)):
        until(lambda: len(delays) > 7)
    assert delays[7] - delays[0] < 1.5  # decoding every frame would lose 2.8 seconds


def test_a_camera_that_goes_silent_is_reconnected(rtsp, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(camera, "SILENCE_SECONDS", 2)
    clip = write_clip(tmp_path / "clip.mp4", [scene()] * 50)
    with rtsp.showing(clip), closing(open_source(f"{rtsp.tls_url}?token=s3cr", 5, 0)) as source:
        until(lambda: source.take(0.1))
        rtsp.process.send_signal(signal.SIGSTOP)
        until(lambda: not source.working)
        rtsp.process.send_signal(signal.SIGCONT)
        until(lambda: source.take(0.1))
    stderr = capfd.readouterr().err  # with any lines of FFmpeg's own
    assert "sent no picture for 2 seconds" in stderr
    assert "camera is back" in stderr
    assert "s3cr" not in stderr


def test_a_wrong_camera_password_is_not_tried_again(rtsp):
    with (
        closing(open_source(rtsp.url.replace(PASSWORD, "wrong"), 5, 0)) as source,
        pytest.raises(Failure, match="refuses the user name or password"),
    ):
        until(lambda: source.take(0.1))
