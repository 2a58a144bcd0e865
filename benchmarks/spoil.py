"""Spoils whole photos, sharing no code with the degradations that the priors are fitted on."""

import io
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from benchmarks.masks import masked

Spoiler = Callable[[Image.Image], Image.Image]

LFW_FACE_WIDTH = 93  # the median, for the face in the middle of an LFW photo, which is 250×250


def spoiled(path: Path, spoiler: Spoiler) -> bytes:
    """Return the spoiled photo as a JPEG."""
    buffer = io.BytesIO()
    spoiler(Image.open(path)).save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def shrunk(face_width: int) -> Spoiler:
    side = round(250 * face_width / LFW_FACE_WIDTH)
    return lambda image: image.resize((side, side), Image.Resampling.LANCZOS)


def placed(face_width: int, size: tuple[int, int]) -> Spoiler:
    """Put the photo in the middle of a larger, plain picture."""

    def place(image: Image.Image) -> Image.Image:
        small, canvas = shrunk(face_width)(image), Image.new("RGB", size, "grey")
        canvas.paste(small, ((size[0] - small.width) // 2, (size[1] - small.height) // 2))
        return canvas

    return place


def _grainy(image: Image.Image, gain: float, grain: float) -> Image.Image:
    pixels = np.asarray(image) * gain
    random = np.random.default_rng(int(pixels.sum()))
    return Image.fromarray(random.normal(pixels, grain).clip(0, 255).astype(np.uint8))


def _covered(box: tuple[int, int, int, int], colour: str) -> Spoiler:
    def spoil(image: Image.Image) -> Image.Image:
        image = image.copy()
        ImageDraw.Draw(image).rounded_rectangle(box, 14, fill=colour)
        return image

    return spoil


def _shaken(image: Image.Image) -> Image.Image:
    return Image.fromarray(cv2.filter2D(np.asarray(image), -1, np.eye(15) / 15))


def _crushed(image: Image.Image) -> Image.Image:
    buffer = io.BytesIO()
    shrunk(50)(image).save(buffer, "JPEG", quality=5)
    return Image.open(buffer)


def _fenced(image: Image.Image) -> Image.Image:
    pixels = np.array(image)
    pixels[np.arange(250) % 22 < 2] = pixels[:, np.arange(250) % 22 < 2] = 60
    return Image.fromarray(pixels)


def _interlaced(image: Image.Image) -> Image.Image:
    pixels = np.array(image)
    odd = np.arange(250) % 4 < 2
    pixels[odd] = np.roll(pixels[odd], 8, axis=1)
    return Image.fromarray(pixels)


def _glaring(image: Image.Image) -> Image.Image:
    distances = np.hypot(*np.ogrid[-110:140, -140:110])
    glare = 255 * np.exp(-((distances / 35) ** 2))[..., None]
    return Image.fromarray((np.asarray(image) + glare).clip(max=255).astype(np.uint8))


# The priors were fitted on damage of these kinds, though made differently.
KNOWN_KINDS: dict[str, Spoiler] = {
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(4)),
    "dark": lambda image: _grainy(image, 0.1, 3),
    "tiny": shrunk(16),
    "small at night": lambda image: _grainy(shrunk(32)(image).convert("L"), 0.3, 5),
    "masked": _covered((84, 128, 166, 190), "#b8d8ea"),
    "upside down": lambda image: image.rotate(180),
    "shaken": _shaken,
    "over-compressed": _crushed,
    "pixelated": lambda image: image.reduce(7).resize(image.size, Image.Resampling.NEAREST),
    "overexposed": lambda image: ImageEnhance.Brightness(image).enhance(3.5),
    "noisy": lambda image: _grainy(image, 1, 45),
    "half covered": _covered((128, 70, 185, 190), "#c89878"),
    "eyes covered": _covered((80, 60, 170, 122), "#803030"),
    "glare": _glaring,
    "squeezed": lambda image: image.resize((140, 250)),
}
# They were fitted on nothing like these.
UNSEEN_KINDS: dict[str, Spoiler] = {
    "behind a fence": _fenced,
    "interlaced": _interlaced,
    "fog": lambda image: Image.blend(image, Image.new("RGB", image.size, "#c8c8d0"), 0.88),
    "posterised": lambda image: ImageOps.posterize(image.convert("L"), 2),
    "oversharpened": lambda image: image.filter(ImageFilter.UnsharpMask(4, 700, 0)),
    "infrared tint": lambda image: ImageOps.colorize(image.convert("L"), "#300040", "#ffd0ff"),
    "double exposure": lambda image: Image.blend(image, ImageChops.offset(image, 9, 5), 0.45),
}
SPOILERS: dict[str, Spoiler] = {
    **KNOWN_KINDS,
    **UNSEEN_KINDS,
    "30 px": shrunk(30),
    "any mask": masked,
    "white mask": lambda image: masked(image, "#f0f0f0"),
}
