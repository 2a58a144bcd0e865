"""The texture view: the strength of 32 Gabor filters at 224 positions of the face."""

from functools import cache

import numpy as np
import scipy.fft

from model.arrays import Array, unit
from model.imaging.crop import DecodedCrop

HEIGHT, WIDTH = 64, 56
STEP = 4  # pixels between positions
WINDOW_SIGMA = 3.0  # of a position's window, which is wide so that a small shift matters little
PAD = 8  # keeps the opposite edge out of a filter, which the FFT would wrap around
WAVELENGTHS = (3, 4.5, 6.75, 10)
ORIENTATIONS = 8
CYCLES = 0.5  # the envelope's standard deviation, in wavelengths
MIRROR_WEIGHT = 0.4  # the mirror image stands in for the other pose and light


def texture(crop: DecodedCrop) -> Array:
    """uint8 (32, 224). Each position is scaled to one length, which takes the light out."""
    light = np.log(crop.grey(HEIGHT, WIDTH) + np.float32(1))
    spectrum = scipy.fft.fft2(np.pad(light, PAD, mode="reflect"))
    responses = scipy.fft.ifft2(_filters() * spectrum, overwrite_x=True)
    strength = np.sqrt(np.abs(responses[:, PAD:-PAD, PAD:-PAD]))
    pooled = _pooling(HEIGHT).T @ strength @ _pooling(WIDTH)
    grid = unit(pooled + 1e-4, axis=0).reshape(len(WAVELENGTHS), ORIENTATIONS, *pooled.shape[1:])
    # A mirror image reverses the columns, and turns each filter's angle into its negative.
    both = grid + MIRROR_WEIGHT * grid[:, -np.arange(ORIENTATIONS), :, ::-1]
    return np.asarray(np.rint(both * 255).clip(max=255), np.uint8).reshape(len(pooled), -1)


@cache
def _filters() -> Array:
    """The filters' spectra, which are Gaussians, less their response to even light."""
    y = np.fft.fftfreq(HEIGHT + 2 * PAD)[:, None]
    x = np.fft.fftfreq(WIDTH + 2 * PAD)[None, :]
    spectra = []
    for wavelength in WAVELENGTHS:
        sharpness = 2 * (np.pi * CYCLES * wavelength) ** 2
        for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
            u, v = np.cos(angle) / wavelength, np.sin(angle) / wavelength
            peak = np.exp(-sharpness * ((x - u) ** 2 + (y - v) ** 2))
            spectra.append(peak - peak[0, 0] * np.exp(-sharpness * (x**2 + y**2)))
    return np.array(spectra, np.float32)


@cache
def _pooling(length: int) -> Array:
    """(length, positions): the Gaussian window of each position along one side."""
    offsets = np.arange(length)[:, None] - np.arange((STEP - 1) / 2, length, STEP)
    windows = np.exp(-((offsets / WINDOW_SIGMA) ** 2) / 2)
    return np.asarray(windows / windows.sum(axis=0), np.float32)
