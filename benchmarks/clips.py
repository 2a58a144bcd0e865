"""Stages `webcam`'s sittings as a camera might see them, and encodes them in H.264."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from app.photos.folders import photos_in
from benchmarks.opencv_detector import OpenCvDetector
from model.arrays import Array, Pixels

FPS = 5  # that of the sittings
STAY_FRAMES = 20  # for each of two people
WEBCAM, FULL_HD = (640, 480), (1920, 1080)


@dataclass(frozen=True)
class Sitting:
    person: str
    frames: list[Pixels]
    boxes: list[Array]
    """The sitter's (2, 2) corners in each frame. Bystanders show too, so it is the largest face."""

    @classmethod
    def read(cls, folder: Path, person: str, detector: OpenCvDetector) -> "Sitting":
        frames = [np.asarray(Image.open(path).convert("RGB")) for path in photos_in(folder)]
        found = (detector.faces(pixels[..., ::-1].copy()) for pixels in frames)
        largest = (faces[faces[:, 2].argmax(), :4].reshape(2, 2) for faces in found)
        return cls(person, frames, [corner_and_size.cumsum(axis=0) for corner_and_size in largest])

    def after(self, frames: int) -> "Sitting":
        return Sitting(self.person, self.frames[frames:], self.boxes[frames:])


@dataclass
class Scene:
    size: tuple[int, int]
    frames: list[Pixels] = field(default_factory=list)
    stays: dict[str, dict[int, Array]] = field(default_factory=dict)
    """For each person, their face's corners in each frame that shows them."""

    def add_frame(self) -> None:
        self.frames.append(background(self.size))

    def place(
        self, sitting: Sitting, number: int, left: int = 0, scale: float = 1, blur: float = 0
    ) -> None:
        """Paste one of a sitting's frames into the scene's last one, halfway up."""
        pixels = cv2.resize(
            sitting.frames[number], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
        )
        height, width = pixels.shape[:2]
        top = (self.size[1] - height) // 2
        pixels = cv2.GaussianBlur(pixels, (0, 0), blur) if blur else pixels
        self.frames[-1][top : top + height, left : left + width] = pixels
        corners = sitting.boxes[number] * scale + (left, top)
        self.stays.setdefault(sitting.person, {})[len(self.frames) - 1] = corners

    def show(self, sitting: Sitting, numbers: Iterable[int]) -> "Scene":
        for number in numbers:
            self.add_frame()
            self.place(sitting, number)
        return self


def alone(first: Sitting, _: Sitting) -> Scene:
    return Scene(WEBCAM).show(first, range(len(first.frames)))


def back_to_back(first: Sitting, second: Sitting) -> Scene:
    return Scene(WEBCAM).show(first, range(STAY_FRAMES)).show(second, range(STAY_FRAMES))


def side_by_side(first: Sitting, second: Sitting) -> Scene:
    scene = Scene((1280, 480))
    for number in range(STAY_FRAMES):
        scene.add_frame()
        scene.place(first, number)
        scene.place(second, number, left=640)
    return scene


def crossing(first: Sitting, second: Sitting) -> Scene:
    """The two change places, and the second hides the first as they pass."""
    scene = Scene((1600, 480))
    for number, shift in enumerate(np.linspace(0, 960, STAY_FRAMES, dtype=int)):
        scene.add_frame()
        scene.place(first, number, left=shift)
        scene.place(second, number, left=960 - shift)
    return scene


def away_and_back(first: Sitting, _: Sitting) -> Scene:
    scene = Scene(WEBCAM).show(first, range(10))
    for _frame in range(3 * FPS):
        scene.add_frame()
    return scene.show(first, range(-10, 0))


def walking_up(first: Sitting, _: Sitting) -> Scene:
    """The sitting grows from a tenth of its size, and is blurred until it is near."""
    scene = Scene(FULL_HD)
    for number, way in enumerate(np.linspace(0, 1, len(first.frames))):
        scene.add_frame()
        scene.place(first, number, int(300 + 500 * way), 0.1 * 10**way, blur=3.5 * (1 - way))
    return scene


SCENES: dict[str, Callable[[Sitting, Sitting], Scene]] = {
    "a sitting": alone,
    "one replaced by another": back_to_back,
    "side by side": side_by_side,
    "crossing": crossing,
    "away for 3 s and back": away_and_back,
    "walking up, in 1080p": walking_up,
}


def background(size: tuple[int, int]) -> Pixels:
    mottled = np.random.default_rng(0).integers(60, 200, (9, 12, 3), np.uint8)
    return cv2.resize(mottled, size, interpolation=cv2.INTER_LINEAR)


def with_grain(frames: list[Pixels], repeats: int) -> Iterator[Pixels]:
    """Repeat each frame under new sensor noise, since identical frames cost nothing to decode."""
    random = np.random.default_rng(0)
    for pixels in frames:
        for _ in range(repeats):
            yield pixels.clip(max=247) + random.integers(0, 8, (*pixels.shape[:2], 1), np.uint8)


def h264(
    frames: Iterable[Pixels], size: tuple[int, int], fps: int = FPS, *, as_camera: bool = False
) -> bytes:
    """A camera sends 4 Mbit/s whatever it sees, so it keeps more noise than a file does."""
    file = io.BytesIO()
    rate = {"b": "4M", "g": str(2 * fps), "bf": "0"} if as_camera else {"crf": "26"}
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast", **rate})
        stream.width, stream.height = size
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def frames_of(clip: bytes) -> Iterator[Pixels]:
    """Decode a clip to BGR, as OpenCV takes it."""
    with av.open(io.BytesIO(clip), "r") as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="bgr24")
