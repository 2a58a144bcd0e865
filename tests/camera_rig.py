"""The real parts around `facecca watch`, on loopback: a camera, a broker and a webhook."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5
from PIL import Image

from tests.faces import photo
from tests.ports import free_port, wait_until_listening

PASSWORD = "s3cr@t#50%off"
FPS = 5


def until(condition, seconds=40):
    """Wait for something to become true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return result


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def scene(person=None, number=1):
    """A frame that shows one of the ORL people, or nobody."""
    frame = Image.new("RGB", (480, 360), (70, 70, 70))
    if person:
        frame.paste(photo(person, number), (100, 20))
    return frame


def stay(person, seconds):
    return [scene(person, 4 + index // 2 % 7) for index in range(round(seconds * FPS))]


def write_clip(path, frames):
    size = "{}x{}".format(*frames[0].size)
    reading = f"-v error -f rawvideo -pix_fmt rgb24 -s {size} -r {FPS} -i -"
    writing = f"-c:v libx264 -preset ultrafast -crf 15 -g {FPS} -pix_fmt yuv420p"
    command = [program("ffmpeg"), *reading.split(), *writing.split(), path]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)
    return path


def certificate(folder):
    """Make a self-signed certificate for 127.0.0.1, and return its file and its key's."""
    files = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    return files


class Daemon:
    """A program that listens on a port, and that a test may stop and start again."""

    def __init__(self, command, port, log):
        self.command, self.port, self.log = command, port, log

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, cwd=self.log.parent
            )
        wait_until_listening(self.process, self.port, self.log)
        return self

    def stop(self, *_):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, stop


class Broker(Daemon):
    """Mosquitto, which wants PASSWORD on `port` and on `tls_port`."""

    def __init__(self, folder):
        port, self.tls_port, passwords = free_port(), free_port(), folder / "passwords"
        self.certificate, key = certificate(folder)
        passwords.write_text(f"me:{PASSWORD}\n")
        subprocess.run([program("mosquitto_passwd"), "-U", passwords], check=True)
        (folder / "mosquitto.conf").write_text(
            # Started by root, it would become a user who cannot read these files.
            f"user root\npassword_file {passwords}\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {self.certificate}\nkeyfile {key}\n"
            f"listener {port} 127.0.0.1\n"
        )
        command = [program("mosquitto"), "-c", folder / "mosquitto.conf"]
        super().__init__(command, port, folder / "mosquitto.log")
        self.url = f"mqtt://me:{PASSWORD}@127.0.0.1:{port}"

    @contextmanager
    def listener(self):
        """Yield a client that is subscribed to everything. `heard(topic)` lists the messages."""
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        messages, subscribed = [], threading.Event()
        client.messages = messages
        client.heard = lambda topic: [
            json.loads(each.payload) if each.payload.startswith(b"{") else each.payload.decode()
            for each in list(messages)
            if each.topic == topic
        ]
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.username_pw_set("me", PASSWORD)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            until(subscribed.is_set)
            yield client
        finally:
            client.disconnect()
            client.loop_stop()


class RtspServer(Daemon):
    """MediaMTX with no listener but RTSP and RTSPS over TCP. Reading takes PASSWORD."""

    def __init__(self, folder):
        port, tls_port = free_port(), free_port()
        cert, key = certificate(folder)
        digest = base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        off = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
        configuration = dict.fromkeys(off, False) | {
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspsAddress": f"127.0.0.1:{tls_port}",
            "rtspTransports": ["tcp"],
            "rtspEncryption": "optional",
            "rtspServerCert": str(cert),
            "rtspServerKey": str(key),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "me", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"door": {}},
        }
        (folder / "mediamtx.yml").write_text(json.dumps(configuration))
        command = [program("mediamtx"), folder / "mediamtx.yml"]
        super().__init__(command, port, folder / "mediamtx.log")
        self.url = f"rtsp://me:{PASSWORD}@127.0.0.1:{port}/door"
        self.tls_url = f"rtsps://me:{quote(PASSWORD)}@127.0.0.1:{tls_port}/door"

    @contextmanager
    def showing(self, clip):
        """Have ffmpeg publish a clip over and over, at its own speed."""
        reading = "-v quiet -nostdin -re -stream_loop -1 -i"
        writing = f"-c copy -f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{self.port}/door"
        command = [program("ffmpeg"), *reading.split(), clip, *writing.split()]
        with subprocess.Popen(command) as process:
            try:
                yield process
            finally:
                process.kill()


@contextmanager
def http_server(handle):
    """Yield the address of a server that gives each GET or POST to `handle`."""

    class Handler(BaseHTTPRequestHandler):
        do_GET = do_POST = lambda self: handle(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def webhook_receiver(status=lambda: 204):
    """Yield an address, and the list of the (path, headers, body) that are posted to it."""
    calls = []

    def handle(request):
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        calls.append((request.path, request.headers, body))
        request.send_response(status())
        request.send_header("location", "/elsewhere")
        request.end_headers()

    with http_server(handle) as url:
        yield url, calls
