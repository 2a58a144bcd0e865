"""What can go wrong with a picture, a request for strictness or a network."""


class ModelError(Exception):
    """An expected failure, whose message says what was wrong and what to do."""

    code: str


class BadImage(ModelError):
    code = "bad_image"


class ImageTooLarge(ModelError):
    code = "image_too_large"


class TooManyFaces(ModelError):
    code = "too_many_faces"


class UnsupportedRate(ModelError):
    code = "unsupported_rate"


class NetworkUnavailable(ModelError):
    code = "network_unavailable"
