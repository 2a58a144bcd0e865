"""Runs the libraries that facecca is compared with, each as its own documentation shows."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from app.evaluation.tally import BestCandidate, Tally
from benchmarks.face_set import FaceSet
from benchmarks.networks import embedder_files
from benchmarks.opencv_detector import OpenCvDetector, decoded
from model.arrays import Array
from model.imaging.alignment import align
from model.networks.weights import load_weights

MAX_DLIB_DISTANCE = 0.6  # face_recognition's default distance for a match

Dlib = Callable[[Path], tuple[float, list[float] | None]]


@contextmanager
def dlib(python: Path) -> Iterator[Dlib]:
    """Run face_recognition under another Python, on one thread."""
    command = [str(python), "-W", "ignore", str(Path(__file__).with_name("dlib_peer.py"))]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env=one_thread, **pipes) as worker:

        def ask(path: Path) -> tuple[float, list[float] | None]:
            assert worker.stdout
            print(path, file=worker.stdin, flush=True)
            taken, embedding = json.loads(worker.stdout.readline())
            return taken, embedding

        yield ask


def dlib_tally(ask: Dlib, faces: FaceSet, k: int) -> Tally:
    enrolled, probes = faces.split(k)
    found = [(label, vector) for label, path in enrolled if (vector := ask(path)[1])]
    gallery = np.array([vector for _, vector in found])

    def answer(path: Path) -> BestCandidate:
        if not (vector := ask(path)[1]):
            return BestCandidate()
        distances = np.linalg.norm(gallery - vector, axis=1)
        return BestCandidate(
            found[distances.argmin()][0], -distances.min(), distances.min() <= MAX_DLIB_DISTANCE
        )

    return Tally(
        [(label, answer(path)) for label, path in probes], list(map(answer, faces.strangers))
    )


def opencv_tallies(faces: FaceSet, k: int, detect: bool) -> dict[str, Tally]:
    """Test Eigenfaces, Fisherfaces and LBPH, which by default name every face."""
    cascades = Path(cv2.__file__).parent / "data"
    cascade = cv2.CascadeClassifier(str(cascades / "haarcascade_frontalface_default.xml"))

    @cache
    def crop(path: Path) -> Array | None:
        grey = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
        if detect:
            if not len(boxes := np.array(cascade.detectMultiScale(grey))):
                return None
            offsets = boxes[:, :2] + boxes[:, 2:] / 2 - np.divide(grey.shape[::-1], 2)
            x, y, width, height = boxes[np.linalg.norm(offsets, axis=1).argmin()]
            grey = grey[y : y + height, x : x + width]
        return cv2.resize(grey, (92, 112), interpolation=cv2.INTER_AREA)

    enrolled, probes = faces.split(k)
    names, tallies = list(faces.known), {}
    usable = [
        (names.index(label), face) for label, path in enrolled if (face := crop(path)) is not None
    ]
    for method in ("Eigen", "Fisher", "LBPH"):
        model = getattr(cv2.face, f"{method}FaceRecognizer").create()
        model.train([face for _, face in usable], np.array([number for number, _ in usable]))
        tallies[method] = tally = Tally()
        for label, path in probes:
            best = None if (face := crop(path)) is None else names[model.predict(face)[0]]
            tally.known.append((label, BestCandidate(best)))
    return tallies


class OpenCvNetworks:
    """Runs YuNet and a named network through OpenCV alone, with no matching."""

    def __init__(self, models: Path, network: str) -> None:
        self._detector = OpenCvDetector(models)
        description, path = embedder_files(network, models)
        self._embedder = cv2.dnn.readNetFromONNX(np.frombuffer(load_weights(path)[0], np.uint8))
        self._order = slice(None, None, -1 if description.channels == "RGB" else 1)
        self._mean, self._std = np.array([description.mean, description.std], np.float32)

    def __call__(self, data: bytes) -> list[Array]:
        return self.in_pixels(decoded(data))

    def in_pixels(self, image: Array) -> list[Array]:
        """Embed every face of a BGR picture."""
        embeddings = []
        for face in self._detector.faces(image):
            aligned = align(image, face[4:14].reshape(5, 2))[..., self._order]
            planes = ((aligned - self._mean) / self._std).transpose(2, 0, 1)
            self._embedder.setInput(np.ascontiguousarray(planes)[None])
            embeddings.append(self._embedder.forward())
        return embeddings
