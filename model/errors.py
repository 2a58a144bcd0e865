"""What can go wrong with a picture, a request for strictness or a network."""

from collections.abc import Sequence

from model.box import Box


class ModelError(Exception):
    """An expected failure, whose message says what was wrong and what to do."""

    code: str


class BadImage(ModelError):
    code = "bad_image"


class CutShort(BadImage):
    def __init__(self, message: str = "The image is damaged or cut short.") -> None:
        super().__init__(f"{message} Send it again, whole.")


class ImageTooLarge(ModelError):
    code = "image_too_large"


class BadVideo(ModelError):
    code = "bad_video"


class VideoTooLarge(ModelError):
    code = "video_too_large"


class TooManyFaces(ModelError):
    code = "too_many_faces"


class UnusablePhoto(ModelError):
    """The picture lacks the face asked for. `boxes` are the faces that it has, largest first."""

    def __init__(self, code: str, message: str, boxes: Sequence[Box] = ()) -> None:
        super().__init__(message)
        self.code, self.boxes = code, list(boxes)


class UnsupportedRate(ModelError):
    code = "unsupported_rate"


class NetworkUnavailable(ModelError):
    code = "network_unavailable"
