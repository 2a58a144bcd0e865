"""Landmarks without a network: the supervised descent method (Xiong and De la Torre 2013).

Each stage aligns the face by the current guess, and corrects that guess by a linear function
of the gradients that it sees.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.imaging.alignment import TEMPLATE, align, moved, moved_back, similarity

SHIPPED = Path(__file__).with_name("landmarks.npz")
STAGES = 3
RIDGE = 30.0


def shipped_stages() -> Array:
    """The stages that `benchmarks/fit_landmarks.py` fitted."""
    with np.load(SHIPPED) as file:
        return np.asarray(file["stages"], np.float32)


def descend(stages: Array, grey: Pixels, guess: Array) -> Array:
    """Improve (5, 2) landmarks by stages of shape (count, gradients + 1, 10)."""
    for stage in stages:
        step = _gradients(grey, guess) @ stage
        guess = moved_back(TEMPLATE + step.reshape(5, 2), similarity(guess, TEMPLATE))
    return guess


def fit(greys: Sequence[Pixels], guesses: Sequence[Array], truths: Sequence[Array]) -> Array:
    """The stages that best take each picture's guessed landmarks to its true ones."""
    stages = []
    for _ in range(STAGES):
        seen = np.array([_gradients(*pair) for pair in zip(greys, guesses, strict=True)])
        steps = [
            (moved(truth, similarity(guess, TEMPLATE)) - TEMPLATE).ravel()
            for truth, guess in zip(truths, guesses, strict=True)
        ]
        stage = np.linalg.solve(seen.T @ seen + RIDGE * np.eye(seen.shape[1]), seen.T @ steps)
        guesses = [descend(stage[None], *pair) for pair in zip(greys, guesses, strict=True)]
        stages.append(stage)
    return np.array(stages, np.float32)


def _gradients(grey: Pixels, landmarks: Array) -> Array:
    """Histograms of signed gradients over the aligned face, and a one for the intercept."""
    face = cv2.resize(align(grey, landmarks)[14:110, 8:104], (64, 64), interpolation=cv2.INTER_AREA)
    histograms = cv2.HOGDescriptor(
        (64, 64), (16, 16), (8, 8), (8, 8), 12, _gammaCorrection=True, _signedGradient=True
    )
    return np.append(histograms.compute(face), np.float32(1))
