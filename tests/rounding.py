"""Compares a rewritten network with its original, on random inputs."""

import numpy as np

from model.networks.runtime import Network
from model.options import CPU

BATCHES = np.random.default_rng(0).normal(size=(8, 1, 3, 112, 112)).astype(np.float32)


def error(weights, rewritten):
    """How far the rewritten network's output is from the original's, as a share of its length."""
    networks = Network(weights, CPU), Network(rewritten, CPU, integers=True)
    exact, rounded = (np.array([each(batch)[0] for batch in BATCHES]) for each in networks)
    return np.linalg.norm(rounded - exact) / np.linalg.norm(exact)
