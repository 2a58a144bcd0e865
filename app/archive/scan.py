"""Brings the cache of faces up to date with a folder of photos."""

import hashlib
import io
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from app.archive.contact_sheets import THUMBNAIL_SIDE
from app.archive.face_cache import FaceCache, FoundFace
from app.parallel import in_parallel
from app.photos.folders import LeftOut, read_photo, stamp_of
from app.terminal import progress
from model.analysis import Analyser
from model.errors import ModelError, UnusablePhoto
from model.face import Face
from model.options import DetectOptions


class Scan(NamedTuple):
    analysed: int
    unreadable: list[LeftOut]


class _Read(NamedTuple):
    stamp: str
    digest: str
    faces: list[FoundFace] | None
    """None if the cache has them."""


def scan(
    photos: list[Path], cache: FaceCache, analyser: Analyser, search: DetectOptions, threads: int
) -> Scan:
    """Analyse the photos that are new or changed, and forget those that are gone."""
    cache.use_settings(f"{analyser.engine.fingerprint} {search.detect} {search.min_face}")
    known = cache.files()
    digests = {digest for _, digest in known.values()}
    new = [file for file in photos if file not in known or known[file][0] != stamp_of(file)]
    analysed, unreadable = 0, []
    with progress("Finding faces", len(new)) as bar:
        results = in_parallel(lambda file: _read(file, digests, analyser, search), new, threads)
        for file, result in zip(new, bar.track(results), strict=True):
            if isinstance(result, LeftOut):
                unreadable.append(result)
                continue
            cache.add(file, result.stamp, result.digest, result.faces or ())
            digests.add(result.digest)
            analysed += result.faces is not None
    cache.keep_only(set(photos) - {each.photo for each in unreadable})
    return Scan(analysed, unreadable)


def _read(
    file: Path, digests: Container[str], analyser: Analyser, search: DetectOptions
) -> _Read | LeftOut:
    try:
        if str(file).encode(errors="replace").decode() != str(file):
            raise UnusablePhoto("unreadable", "Its name is not UTF-8, as a sheet needs. Rename it.")
        stamp, image = stamp_of(file), read_photo(file)
        if (digest := hashlib.sha256(image).hexdigest()) in digests:
            return _Read(stamp, digest, None)
        # As for enrolment, so that a face has the index and the quality that the server will find.
        faces = analyser.analyse(image, search, to_enrol=True)
    except ModelError as error:
        return LeftOut(file, error.code, str(error))
    view = analyser.engine.views[0].name
    found = [
        FoundFace(
            index, face.quality.poor, face.quality.damaged, face.views[view], _thumbnail(face)
        )
        for index, face in enumerate(faces)
        if face.quality.is_face
    ]
    return _Read(stamp, digest, found)


def _thumbnail(face: Face) -> bytes:
    image = Image.fromarray(face.crop.pixels)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()
