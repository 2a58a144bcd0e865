"""Decides what kind of source the user named."""

import re
import sys
from pathlib import Path

from app.cli.failure import Failure
from app.cli.watch.address import parse_address
from app.cli.watch.camera import Camera, CameraInput
from app.cli.watch.frames import Source
from app.cli.watch.recording import Recording

SCHEMES = ("rtsp", "rtsps", "http", "https")
NETWORK_OPTIONS = {
    "rtsp_transport": "tcp",  # over UDP, lost packets smear the picture
    "tls_verify": "0",  # cameras sign their own certificates
    "http_proxy": "none",  # or FFmpeg would send the password to the one in the environment
    "analyzeduration": "500000",  # microseconds, which the first frame has to wait
}


def open_source(text: str, fps: float, rotate: int) -> Source:
    if "://" in text:
        url = parse_address(text, "camera", SCHEMES)
        return Camera(url.host, CameraInput(str(url), None, NETWORK_OPTIONS), fps, rotate)
    if re.fullmatch(r"[0-9]+", text) or text.startswith(("/dev/video", "/dev/v4l/")):
        return Camera("webcam", _webcam(text), fps, rotate)
    if Path(text).is_file():
        return Recording(Path(text), fps, rotate)
    # It is not quoted, since it may be a mistyped address with a password in it.
    message = "The source is not a file, a webcam's number or an address such as rtsp://host/path."
    raise Failure("bad_source", message)


def _webcam(text: str) -> CameraInput:
    if sys.platform == "darwin":
        return CameraInput(f"{text}:none", "avfoundation", {"framerate": "30"})
    device = Path(f"/dev/video{text}" if text.isdecimal() else text)
    if not device.exists():
        raise Failure("bad_source", f"There is no webcam at {device}.")
    return CameraInput(str(device), "v4l2", {})
