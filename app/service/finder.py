"""From a picture's bytes to the faces that the caller means."""

from dataclasses import dataclass, replace

from app.errors import UnusablePhoto
from app.service.options import FaceChoice, Limits, Search
from app.service.timing import stage
from model.engine import Engine
from model.face import Box, Face
from model.picture import Picture

DOMINANCE = 3.0
"""How many times the area of any other face a face needs, for `auto` to take it as the subject."""


@dataclass(frozen=True)
class Finder:
    engine: Engine
    limits: Limits

    def faces(self, image: bytes, search: Search, *, keep: bool = False) -> list[Face]:
        """Largest first, and perhaps none. `keep` is for faces that may be enrolled."""
        with stage("find"):
            picture = Picture(image, self.limits.max_pixels, self.limits.max_decoding_bytes)
            faces = self.engine.look(
                picture,
                detect=search.detect,
                min_face=search.min_face,
                max_faces=self.limits.max_faces_per_photo,
                keep=keep,
            )
        if search.detect:
            faces = [face for face in faces if face.confidence >= search.min_confidence]
        if faces and search.face is not None:
            return [_choose(faces, search.face, picture.size)]
        return faces[: search.limit]

    def some_faces(self, image: bytes, search: Search, *, keep: bool = False) -> list[Face]:
        if faces := self.faces(image, search, keep=keep):
            return faces
        raise UnusablePhoto(
            "no_face",
            f"No face of {search.min_face} pixels or more was found. "
            "If the picture is already cropped to one face, send detect=false.",
        )

    def one_face(self, image: bytes, search: Search, *, keep: bool = False) -> Face:
        if search.face is None:
            search = replace(search, face="auto")
        return self.some_faces(image, search, keep=keep)[0]


def locate(face: Face) -> tuple[Box, list[tuple[float, float]], float]:
    """The fields of a `Located`."""
    return face.box, [(x, y) for x, y in face.landmarks.tolist()], float(face.confidence)


def _choose(faces: list[Face], choice: FaceChoice, size: tuple[int, int]) -> Face:
    boxes = [face.box for face in faces]
    if isinstance(choice, int):
        if 0 <= choice < len(faces):
            return faces[choice]
        message = (
            f"There is no face {choice}. Faces count from 0, and the picture has {len(faces)}."
        )
        raise UnusablePhoto("no_such_face", message, boxes)
    if choice == "center":
        return min(faces, key=lambda face: _off_centre(face.box, size))
    if choice == "largest" or len(faces) == 1:
        return faces[0]
    if choice == "auto" and _area(boxes[0]) >= DOMINANCE * _area(boxes[1]):
        return faces[0]
    remedy = "Crop it to one."
    if choice == "auto":
        remedy = "Choose one with face=largest, face=center or face=<index>, 0 being the largest."
    raise UnusablePhoto("multiple_faces", f"The picture has {len(faces)} faces. {remedy}", boxes)


def _area(box: Box) -> int:
    return (box.x_max - box.x_min) * (box.y_max - box.y_min)


def _off_centre(box: Box, size: tuple[int, int]) -> int:
    return (box.x_min + box.x_max - size[0]) ** 2 + (box.y_min + box.y_max - size[1]) ** 2
