"""Makes photos and galleries of any size from a set of real faces."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from pathlib import Path
from uuid import UUID

import numpy as np
from PIL import Image

from model.analysis import Analyser
from model.arrays import Array
from model.engine import Engine
from model.face import Face
from storage.files.store import FileStore
from storage.records import Crop, FaceRecord, PersonRecord, Views
from storage.store import Change, Put

PHOTOS_A_PERSON = 5


def scene(
    portrait: Path, size: tuple[int, int], format: str = "JPEG", *, empty: bool = False
) -> bytes:
    """Place the portrait at 60% of the height, on a mottled ground, with a sensor's grain.

    An `empty` scene has only the photo's bottom edge in its place, which shows no face.
    """
    if size == (250, 250):
        return portrait.read_bytes()
    random = np.random.default_rng(len(portrait.name))
    canvas = Image.fromarray(random.integers(60, 200, (9, 12, 3), np.uint8)).resize(size)
    side = size[1] * 3 // 5
    subject = Image.open(portrait).crop((0, 215 * empty, 250, 250))
    canvas.paste(subject.resize((side, side)), (size[0] // 3, size[1] // 5))
    grain = random.integers(0, 12, (size[1], size[0], 1), np.uint8)
    return encoded(Image.fromarray(np.asarray(canvas).clip(max=243) + grain), format)


def crowd(portraits: Sequence[Path], columns: int) -> bytes:
    tiles = [np.asarray(Image.open(path).resize((500, 500))) for path in portraits]
    rows = [np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    return encoded(Image.fromarray(np.vstack(rows)))


def encoded(image: Image.Image, format: str = "JPEG") -> bytes:
    buffer = io.BytesIO()
    quick = {"enc_params": {"preset": "ultrafast"}, "quality": 60, "tile_size": 512}
    image.save(buffer, format, **quick if format == "HEIF" else {"quality": 90})
    return buffer.getvalue()


def grow(data: Path, engine: Engine, portraits: Sequence[Path], people: int) -> None:
    """Fill a data folder through the real store, with people blended from real faces' views."""
    analysed = (Analyser(engine).analyse(path.read_bytes(), to_enrol=True) for path in portraits)
    faces = [found[0] for found in analysed if found]
    store = FileStore(data)
    store.create_gallery("default")
    with (gallery := store.gallery("default")).locked():
        gallery.commit(Change(put=_people(engine, faces, people)))
    store.close()


def _people(engine: Engine, faces: Sequence[Face], count: int) -> Iterator[Put]:
    random = np.random.default_rng(0)
    real = {view.name: np.array([face.views[view.name] for face in faces]) for view in engine.views}
    means = {name: views.mean(axis=0, dtype=np.float32) for name, views in real.items()}

    def mixed(name: str, count: int) -> Array:
        """Make random signed blends of real views, which vary as much as real ones do."""
        chosen = real[name][random.integers(len(faces), size=(count, 6))] - means[name]
        signs = random.choice(np.array([-1, 1], np.float32), (count, 6, 1, 1))
        return np.asarray((chosen * signs).sum(axis=1) / 6**0.5)

    for number in range(count):
        views = {}
        for name, like in real.items():
            photos = means[name] + 0.83 * mixed(name, 1) + 0.55 * mixed(name, PHOTOS_A_PERSON)
            views[name] = (photos.clip(0, 255) if like.dtype == np.uint8 else photos).astype(
                like.dtype
            )
        person, *ids = (str(UUID(bytes=random.bytes(16))) for _ in range(PHOTOS_A_PERSON + 1))
        face = faces[number % len(faces)]
        entries = tuple(FaceRecord(id, random.bytes(32).hex(), astuple(face.box)) for id in ids)
        crops = dict.fromkeys(
            ids, Crop(face.jpeg, face.crop.landmarks, engine.detector.name, whole=False)
        )
        yield Put(
            PersonRecord(person, f"person {number}", {"team": f"Team {number % 20}"}, entries),
            crops,
            Views(engine.fingerprint, ids, views),
        )
