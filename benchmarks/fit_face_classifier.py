"""Fit the classifier by which every engine refuses what is plainly no face.

    python -m benchmarks.fit_face_classifier MODELS FOLDER_WITHOUT_FACES FOLDER_OF_PORTRAITS...

The shipped one was fitted on portraits from LFW, UTKFace and Families in the Wild, and on Tux
Paint's stamps, MATE's nature backgrounds and scikit-image's pictures, less those that show people.
Every fifth portrait is left out, for choosing thresholds. The faces' positions are model-labelled,
by YuNet.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image
from scipy.special import expit
from threadpoolctl import threadpool_limits

from app.photos.folders import photos_in
from benchmarks.face_examples import non_faces
from benchmarks.face_examples.camera import Random, framed, spoilt
from benchmarks.face_examples.faces import is_tight, varied_face
from model.arrays import Array
from model.detection.cascade import Cascade
from model.detection.detector import Detector
from model.detection.face_classifier import SHIPPED, FaceClassifier, edge_features
from model.detection.search import central_face
from model.detection.yunet import YuNet
from model.imaging.alignment import MARGIN, SIDE, TEMPLATE, similarity
from model.imaging.picture import Picture
from model.networks.downloads import YUNET
from model.networks.runtime import Network
from model.options import CPU

FACES, DRAWINGS, PHOTO_PARTS, FALSE_DETECTIONS = 70_000, 24_000, 45_000, 6_000
MORE_DRAWINGS, HARD_LOG_ODDS = 70_000, -4.0  # those that score above this join the second fit
UNITS, BATCH = 128, 256
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.002, 0.1, 0.15


def read_faces(detector: Detector, folders: Sequence[Path]) -> list[Array]:
    """The grey crop of each portrait's subject."""
    paths = [path for folder in folders for path in sorted(folder.rglob("*.jpg"))]
    crops = (central_face(detector, Picture(path.read_bytes())) for path in paths)
    return [cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2GRAY) for crop in crops if crop]


def read_non_face(path: Path) -> Array:
    """A small copy of a picture, as grey and opacity."""
    with Image.open(path) as image:
        picture = image.convert("RGBA").convert("LA")
    picture.thumbnail((256, 256))
    return np.asarray(picture)


def false_detections(detectors: Sequence[Detector], greys: Sequence[Array]) -> Iterator[Array]:
    """Yields the aligned crop of whatever a detector takes for a face, which is the hard case."""
    for index, grey in enumerate(greys):
        detector = detectors[index % len(detectors)]
        small = cv2.resize(grey, None, fx=(scale := 128 / max(grey.shape)), fy=scale)
        for found in detector.find(np.dstack([small] * 3)):
            matrix = similarity(found.landmarks / scale, TEMPLATE + MARGIN)
            yield cv2.warpAffine(grey, matrix, (SIDE + 2 * MARGIN,) * 2)


def non_face_examples(folder: Path, detector: Detector, random: Random) -> Iterator[Array]:
    pictures = [read_non_face(path) for path in photos_in(folder)]
    greys = [non_faces.on_background(each, random) for each in pictures for _ in range(5)]
    mistaken = list(false_detections([detector, detector, Cascade()], greys))
    for index in range(DRAWINGS):
        yield non_faces.DRAWN[index % len(non_faces.DRAWN)](random)
    for index in range(PHOTO_PARTS):
        yield non_faces.part_of(greys[index % len(greys)], random)
    for index in range(FALSE_DETECTIONS if mistaken else 0):
        centre = random.normal(MARGIN + SIDE / 2, 5, 2)
        yield framed(mistaken[index % len(mistaken)], centre, random.uniform(75, 150), random)


def hard_drawings(classifier: FaceClassifier, random: Random) -> Iterator[Array]:
    """Yields the features of new, unspoilt drawings that a first classifier nearly accepts."""
    for index in range(MORE_DRAWINGS):
        drawing = non_faces.DRAWN[index % len(non_faces.DRAWN)](random)
        features = edge_features(np.rint(drawing).clip(0, 255))
        if classifier.log_odds(features) > HARD_LOG_ODDS:
            yield features


def fit(features: Array, epochs: int, random: Random) -> FaceClassifier:
    """Minimise the logistic loss by Adam, with dropout and decoupled weight decay.

    The first FACES rows of the features are the faces.
    """
    is_face = (np.arange(len(features)) < FACES).astype(np.float32)
    mean, spread = features.mean(axis=0), float(features[::50].std(axis=0).mean())
    shapes = (features.shape[1], UNITS), (UNITS,), (UNITS,)
    weights = [0.02 * random.standard_normal(shape, np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
    hidden, bias, output = weights
    kept = (random.random((8 * BATCH, len(mean))) > DROPOUT) / np.float32((1 - DROPOUT) * spread)
    steps = epochs * len(features) // BATCH
    for step in range(steps):
        rows, start = random.integers(len(features), size=BATCH), random.integers(7 * BATCH)
        inputs = (features[rows] - mean) * kept[start : start + BATCH]
        units = np.maximum(inputs @ hidden + bias, 0)
        error = (expit(units @ output) - is_face[rows]) / BATCH
        back = np.outer(error, output) * (units > 0)
        gradients = inputs.T @ back, back.sum(axis=0), units.T @ error
        rate = LEARNING_RATE * min(step / 200, 1 - step / steps)
        for weight, first, second, gradient in zip(weights, means, squares, gradients, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            weight -= rate * (first / (np.sqrt(second) + 1e-8) + WEIGHT_DECAY * weight)
    return FaceClassifier(hidden / spread, bias - mean @ hidden / spread, output)


def main(models: Path, without_faces: Path, portraits: list[Path]) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    detector = YuNet(Network((models / YUNET.name).read_bytes(), CPU))
    random = np.random.default_rng(0)
    crops = [crop for index, crop in enumerate(read_faces(detector, portraits)) if index % 5]
    crops += 2 * [crop for crop in crops if not is_tight(crop)]  # only these show a whole head
    faces = (varied_face(crops[index % len(crops)], random) for index in range(FACES))
    others = non_face_examples(without_faces, detector, random)
    features = np.array(
        [edge_features(spoilt(each, random)) for examples in (faces, others) for each in examples]
    )
    hard = list(hard_drawings(fit(features, 3, random), random))
    hidden, bias, output = fit(np.concatenate([features, hard]), 12, random)
    np.savez_compressed(SHIPPED, hidden=hidden.astype(np.float16), bias=bias, output=output)


if __name__ == "__main__":
    typer.run(main)
