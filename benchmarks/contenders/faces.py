"""Analyses each photo once for an engine, and holds its face in little memory."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.contenders.cache import cached
from benchmarks.cores import on_every_core
from benchmarks.trial import Photo
from model.analysis import Analyser
from model.detection.face_check import may_be_face
from model.engine import Engine
from model.errors import UnusablePhoto
from model.face import Face
from model.options import DetectOptions
from model.views.quality import NOT_A_FACE


class AnalysedFaces:
    """Maps photos to their central faces, as enrolments or as probes, or to None for no face.

    An enrolment passes through the stored crop's JPEG and a probe does not, as in the service.
    """

    def __init__(self, engine: Engine, cache: Path | None, *, to_enrol: bool) -> None:
        self._engine, self._cache, self._to_enrol = engine, cache, to_enrol
        self._maker = f"{engine.fingerprint}-{'enrolments' if to_enrol else 'probes'}"
        self._faces: dict[Photo, Face | None] = {}

    def __getitem__(self, photo: Photo) -> Face | None:
        """Return the face of a photo that has been loaded."""
        return self._faces[photo]

    def load(self, photos: Iterable[Photo]) -> list[Face | None]:
        """Return the photos' faces, analysing on every core those that are new."""
        photos = list(photos)
        new = list(dict.fromkeys(photo for photo in photos if photo not in self._faces))
        self._faces.update(zip(new, on_every_core(self._face, new), strict=True))
        return [self._faces[photo] for photo in photos]

    def forget(self, spoiling: str) -> None:
        self._faces = {key: face for key, face in self._faces.items() if key.spoiling != spoiling}

    def _face(self, photo: Photo) -> Face | None:
        """Judge the face's quality by today's prior, and drop its pixels, which are most of it."""
        parts = cached(self._cache, self._maker, photo, lambda: self._parts(photo))
        if parts is None:
            return None
        crop, first_view = parts["crop"], parts["views"][self._engine.views[0].name]
        quality = self._engine.quality_model.assess(first_view, crop, parts["box"])
        if (crop.whole or self._to_enrol) and not may_be_face(crop):
            quality = NOT_A_FACE
        face = Face(**parts, quality=quality, jpeg=b"")
        return replace(face, crop=replace(crop, pixels=crop.pixels[:0, :0].copy()))

    def _parts(self, photo: Photo) -> dict[str, Any] | None:
        """Return the fields of the face that do not depend on the prior, with every view."""
        options = DetectOptions(detect=not photo.cropped, face="center")
        try:
            face = Analyser(self._engine).one_face(photo.read(), options, to_enrol=self._to_enrol)
        except UnusablePhoto:
            return None
        lacking = (view for view in self._engine.views if view.name not in face.views)
        views = {**face.views, **{view.name: view.extract(face.crop) for view in lacking}}
        parts = {key: part for key, part in vars(face).items() if key not in ("quality", "jpeg")}
        return parts | {"views": views, "crop": replace(face.crop)}  # a copy has no aligned pixels
