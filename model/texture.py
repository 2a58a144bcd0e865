"""The texture view: the strength of 32 Gabor filters at 224 positions of the face."""

from functools import cache

import numpy as np
import scipy.fft

from model.arrays import Array, unit
from model.crop import Cutout

HEIGHT, WIDTH = 64, 56
POOL = 4
PAD = 8  # keeps the opposite edge out of a filter, which the FFT would wrap around
WAVELENGTHS = (4, 4 * 2**0.5, 8, 8 * 2**0.5)
ORIENTATIONS = 8
CYCLES = 0.5  # the envelope's standard deviation, in wavelengths


def texture(cutout: Cutout) -> Array:
    """uint8 (32, 224). Each position's column has length 255, which takes the light out."""
    light = np.log(cutout.grey(HEIGHT, WIDTH) + np.float32(1))
    spectrum = scipy.fft.fft2(np.pad(light, PAD, mode="reflect"))
    responses = scipy.fft.ifft2(_filters() * spectrum, overwrite_x=True)
    strength = np.sqrt(np.abs(responses[:, PAD:-PAD, PAD:-PAD]))
    pooled = _pooling(HEIGHT).T @ strength @ _pooling(WIDTH)
    columns = unit(pooled.reshape(len(pooled), -1) + 1e-3, axis=0)
    return np.asarray(np.rint(255 * columns), np.uint8)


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
    return np.repeat(np.eye(length // POOL, dtype=np.float32), POOL, axis=0)
