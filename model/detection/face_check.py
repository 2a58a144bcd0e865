"""Decides whether a crop may show a face, so that noise, objects and animals can be refused.

Losing a real face is the worse fault, so a doubtful crop passes. The check uses no network, no
prior and no colour, which makes it the same on every engine.
"""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from model.arrays import Array
from model.detection.face_classifier import edge_features, shipped_classifier
from model.detection.haar import HaarCascade
from model.imaging.alignment import nose_offset
from model.imaging.crop import DecodedCrop

MIN_SIDE = 5  # pixels
MAX_ASPECT_RATIO = 4
MIN_STRUCTURE = 0.15  # grey levels; a flat picture or a plain gradient has less
MIN_COARSE_SHARE = 0.15  # of the variance; white noise has 1/16
DARK_MEDIAN = 28  # grey levels

MIN_LOG_ODDS = -2.5
DARK_LOG_ODDS = -5.5  # lower, since a dark face shows little
PROFILE_LOG_ODDS = -9.0  # lower still, since the classifier was fitted on made-up profiles
REFRAMED_LOG_ODDS = 7.5  # higher, since one of many windows may look like a face by chance

PROFILE_NOSE_OFFSET = 0.3  # a head with a greater `nose_offset` is seen from the side
PROFILE_SEARCH_SIDE, PROFILE_BORDER, MIN_PROFILE_SIDE = 80, 14, 32  # pixels

_profile_cascade = HaarCascade("haarcascade_profileface.xml")


def may_be_face(crop: DecodedCrop) -> bool:
    """False only if the crop is plainly no face."""
    grey = cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2GRAY)
    if _is_strip(grey) or _is_flat_or_noise(grey):
        return False
    # Without landmarks this window is the crop padded to a square, which suits a very tight one.
    aligned = cv2.cvtColor(crop.aligned, cv2.COLOR_RGB2GRAY)
    odds = _log_odds(aligned)
    if odds >= (_min_log_odds(aligned) if len(crop.landmarks) else MIN_LOG_ODDS):
        return True
    if len(crop.landmarks) and nose_offset(crop.landmarks) > PROFILE_NOSE_OFFSET:
        # A profile aligns badly, so its margin counts too.
        return max(odds, _log_odds(grey)) >= PROFILE_LOG_ODDS
    if crop.whole:
        return _may_hold_face(grey)
    return _log_odds(grey) >= REFRAMED_LOG_ODDS  # the landmarks may have missed a clear face


def _may_hold_face(grey: Array) -> bool:
    """Whether a user's own crop may be a face: as it is, in profile, rotated or loosely framed."""
    odds = _log_odds(grey)
    return (
        odds >= _min_log_odds(grey)
        or (odds >= PROFILE_LOG_ODDS and _shows_profile(grey))
        or any(_log_odds(window) >= REFRAMED_LOG_ODDS for window in _other_framings(grey))
    )


def _shows_profile(grey: Array) -> bool:
    """Whether OpenCV's profile cascade finds a head, facing either way, that fills much of it."""
    scale = PROFILE_SEARCH_SIDE / max(grey.shape)
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = np.pad(small, PROFILE_BORDER, mode="edge")
    find = _profile_cascade.classifier.detectMultiScale
    return any(
        len(find(each, minNeighbors=1, minSize=(MIN_PROFILE_SIDE, MIN_PROFILE_SIDE)))
        for each in (small, cv2.flip(small, 1))
    )


def _min_log_odds(window: Array) -> float:
    return DARK_LOG_ODDS if np.median(window) < DARK_MEDIAN else MIN_LOG_ODDS


def _is_strip(grey: Array) -> bool:
    shorter, longer = sorted(grey.shape)
    return bool(shorter < MIN_SIDE or longer > MAX_ASPECT_RATIO * shorter)


def _is_flat_or_noise(grey: Array) -> bool:
    """Whether the picture has no structure, or only a far finer one than a face has."""
    fine = cv2.resize(grey.astype(np.float32), (32, 32), interpolation=cv2.INTER_AREA)
    coarse = cv2.resize(fine, (8, 8), interpolation=cv2.INTER_AREA)
    structure = (fine - cv2.blur(fine, (7, 7)))[3:-3, 3:-3].std()
    return bool(structure < MIN_STRUCTURE or coarse.var() < MIN_COARSE_SHARE * fine.var())


def _log_odds(window: Array) -> float:
    """The classifier's log odds, averaged over the window and its mirror image to steady them."""
    features = np.array([edge_features(window), edge_features(window[:, ::-1])])
    return float(shipped_classifier().log_odds(features).mean())


def _other_framings(grey: Array) -> Iterator[Array]:
    """Yields the windows in which a loosely cropped or a rotated face would be framed well."""
    height, width = grey.shape
    # Each size of window, as a share of the shorter side, is tried at three places each way.
    for share, places in (0.7, (0.5, 0.1, 0.9)), (0.45, (0.5, 0.25, 0.75)):
        side = round(share * min(height, width))
        for down, across in product(places, places):
            top, left = round(down * (height - side)), round(across * (width - side))
            yield grey[top : top + side, left : left + side]
    for turns in (1, 2, 3):
        yield np.rot90(grey, turns)
