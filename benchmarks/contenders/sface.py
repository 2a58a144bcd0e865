"""Runs trials on OpenCV's SFace, which names the nearest photo at its documented threshold."""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from app.evaluation.tally import BestCandidate, Tally
from benchmarks.contenders.cache import cached
from benchmarks.contenders.contender import Pair, pooled, tally_of
from benchmarks.cores import on_every_core
from benchmarks.networks import embedder_files
from benchmarks.opencv_detector import OpenCvDetector, decoded, with_border
from benchmarks.trial import Photo, Trial, photos_of
from model.arrays import Array, unit
from model.imaging.alignment import SIDE
from model.networks.weights import load_weights

MIN_COSINE = 0.363


class SFaceContender:
    """Enrols every photo in which it finds a face, since it has no measure of quality."""

    def __init__(self, models: Path, cache: Path | None) -> None:
        self._detector = OpenCvDetector(models)
        # OpenCV cannot load the published file, which lists its weights as inputs.
        weights, checksum = load_weights(embedder_files("sface", models)[1])
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            Path(file.name).write_bytes(weights)
            self._recogniser = cv2.FaceRecognizerSF.create(file.name, "")
        self._cache, self._maker = cache, f"opencv-{cv2.__version__}-{checksum.hexdigest()[:16]}"
        self._embeddings: dict[Photo, Array | None] = {}

    def tally(self, trials: Sequence[Trial]) -> Tally:
        self._load(chain(*photos_of(trials)))
        return pooled(map(self._answers, trials))

    def matched(self, pairs: Sequence[Pair]) -> list[bool]:
        self._load(chain.from_iterable(pairs))
        both = ([self._embeddings[photo] for photo in pair] for pair in pairs)
        return [a is not None and b is not None and bool(a @ b >= MIN_COSINE) for a, b in both]

    def _answers(self, trial: Trial) -> Tally:
        every = ((label, self._embeddings[photo]) for label, photo in trial.enrolled)
        found = [(label, vector) for label, vector in every if vector is not None]
        gallery = np.array([vector for _, vector in found])

        def answer(vector: Array | None) -> BestCandidate:
            if vector is None or not found:
                return BestCandidate()
            cosines = gallery @ vector
            best = float(cosines[nearest := cosines.argmax()])
            return BestCandidate(found[nearest][0], best, best >= MIN_COSINE)

        return tally_of(trial, [answer(self._embeddings[photo]) for photo in trial.asked])

    def _load(self, photos: Iterable[Photo]) -> None:
        def embedding(photo: Photo) -> Array | None:
            return cached(self._cache, self._maker, photo, lambda: self._embed(photo))

        new = list(dict.fromkeys(photo for photo in photos if photo not in self._embeddings))
        self._embeddings.update(zip(new, on_every_core(embedding, new), strict=True))

    def _embed(self, photo: Photo) -> Array | None:
        """Embed the central face at length one. A crop with no face found is embedded whole."""
        image = decoded(photo.read())
        searched = with_border(image)[0] if photo.cropped else image
        if (face := self._detector.central(searched)) is not None:
            aligned = self._recogniser.alignCrop(searched, face[None])
        elif photo.cropped:
            aligned = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        else:
            return None
        return unit(self._recogniser.feature(aligned).ravel())
