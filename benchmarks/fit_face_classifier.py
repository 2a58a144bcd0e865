"""Fit the classifier by which every engine refuses what is plainly no face.

    python -m benchmarks.fit_face_classifier MODELS PACKAGES FOLDER_OF_PORTRAITS...

PACKAGES is a folder into which `dpkg -x` has unpacked Debian's tuxpaint-stamps-default,
mate-backgrounds, gcompris-qt-data and openclipart-png. The shipped classifier was fitted on their
pictures, and on portraits from LFW, Families in the Wild and UTKFace. A fifth of the portraits and
of the pictures is left out, for choosing thresholds. The faces' positions are model-labelled, by
YuNet.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import typer
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.face_examples import non_faces
from benchmarks.face_examples.animals import aligned_heads, animal_face
from benchmarks.face_examples.camera import Random, framed, spoilt
from benchmarks.face_examples.faces import is_tight, varied_face
from benchmarks.face_examples.pictures import is_held_out, read_pictures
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

FACES, DRAWINGS, PHOTO_PARTS, ANIMALS = 70_000, 22_000, 32_000, 20_000
DRAWN_FACES, FALSE_DETECTIONS = 10_000, 7_000  # the latter of drawn faces, and again of pictures
MORE_DRAWINGS, HARD_LOG_ODDS = 25_000, -4.0  # those that score above this join the second fit
UNITS, BATCH = 128, 256
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.002, 0.1, 0.15


def read_faces(detector: Detector, folders: Sequence[Path]) -> list[Array]:
    """The grey crop of each portrait's subject."""
    paths = [path for folder in folders for path in sorted(folder.rglob("*.jpg"))]
    crops = (central_face(detector, Picture(path.read_bytes())) for path in paths)
    return [cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2GRAY) for crop in crops if crop]


def false_detections(detector: Detector, pictures: Iterable[Array]) -> Iterator[Array]:
    """Yields the aligned grey crop of whatever is taken for a face, which is the hard case."""
    detectors = detector, detector, detector, Cascade()
    for index, picture in enumerate(pictures):
        scale, grey = 96 / max(picture.shape), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for found in detectors[index % len(detectors)].find(small):
            matrix = similarity(found.landmarks / scale, TEMPLATE + MARGIN)
            yield cv2.warpAffine(grey, matrix, (SIDE + 2 * MARGIN,) * 2)


def non_face_examples(packages: Path, detector: Detector, random: Random) -> Iterator[Array]:
    pictures = {
        name: picture for name, picture in read_pictures(packages).items() if not is_held_out(name)
    }
    placed = [non_faces.on_background(each, random) for each in pictures.values() for _ in range(4)]
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in placed]
    heads = aligned_heads(pictures)
    for index in range(DRAWINGS):
        yield non_faces.DRAWN[index % len(non_faces.DRAWN)](random)
    for index in range(PHOTO_PARTS):
        yield non_faces.part_of(greys[index % len(greys)], random)
    for _ in range(ANIMALS):
        yield animal_face(heads, random)
    for shown in placed, (non_faces.smiley_or_pumpkin(random) for _ in range(DRAWN_FACES)):
        mistaken = list(false_detections(detector, shown))
        for index in range(FALSE_DETECTIONS):
            centre = random.normal(MARGIN + SIDE / 2, 4, 2)
            yield framed(mistaken[index % len(mistaken)], centre, random.uniform(85, 140), random)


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


def main(models: Path, packages: Path, portraits: list[Path]) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    detector = YuNet(Network((models / YUNET.name).read_bytes(), CPU))
    random = np.random.default_rng(0)
    crops = [crop for index, crop in enumerate(read_faces(detector, portraits)) if index % 5]
    crops += 2 * [crop for crop in crops if not is_tight(crop)]  # only these show a whole head
    faces = (varied_face(crops[index % len(crops)], random) for index in range(FACES))
    others = non_face_examples(packages, detector, random)
    features = np.array(
        [edge_features(spoilt(each, random)) for examples in (faces, others) for each in examples]
    )
    hard = list(hard_drawings(fit(features, 3, random), random))
    hidden, bias, output = fit(np.concatenate([features, hard]), 12, random)
    np.savez_compressed(SHIPPED, hidden=hidden.astype(np.float16), bias=bias, output=output)


if __name__ == "__main__":
    typer.run(main)
