"""Fit the landmark regressor that the `classic` and `paper` engines ship with.

    python -m benchmarks.fit_landmarks FOLDER_OF_PORTRAITS MODELS

The landmarks that it learns from are model-labelled, by YuNet.
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from model.arrays import Array
from model.detection import landmarks
from model.detection.search import central_face
from model.detection.yunet import YuNet
from model.imaging.alignment import TEMPLATE, moved_back, similarity
from model.imaging.picture import Picture
from model.networks.downloads import YUNET
from model.networks.runtime import Network
from model.options import CPU

GUESSES_A_PHOTO = 8
MIRRORED = [1, 0, 2, 4, 3]


def rough_guess(truth: Array, random: np.random.Generator) -> Array:
    """Make landmarks as wrong in size, tilt and place as a cascade's box makes them."""
    points = TEMPLATE @ np.array([1, 1j])
    turn = np.exp(random.normal(0, 0.08) + 1j * random.normal(0, 0.12))
    points = (points - points.mean()) * turn + points.mean() + complex(*random.normal(0, 4.5, 2))
    return moved_back(np.c_[points.real, points.imag], similarity(truth, TEMPLATE))


def main(folder: Path, models: Path) -> None:
    detector = YuNet(Network((models / YUNET.name).read_bytes(), CPU))
    random = np.random.default_rng(0)
    greys, guesses, truths = [], [], []
    for path in sorted(folder.rglob("*.jpg")):
        if not (crop := central_face(detector, Picture(path.read_bytes()))):
            continue
        grey, truth = cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2GRAY), crop.landmarks
        for _ in range(GUESSES_A_PHOTO):
            grey, truth = cv2.flip(grey, 1), (truth * [-1, 1] + [len(grey) - 1, 0])[MIRRORED]
            greys.append(grey)
            truths.append(truth)
            guesses.append(rough_guess(truth, random))
    stages = landmarks.fit(greys, guesses, truths)
    np.savez_compressed(landmarks.SHIPPED, stages=stages.astype(np.float16))


if __name__ == "__main__":
    typer.run(main)
