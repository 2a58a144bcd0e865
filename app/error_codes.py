"""Lists every `code` that an error of the native API can have."""

from enum import StrEnum, auto


class ErrorCode(StrEnum):
    """What went wrong, for a program to read. A later release may add codes."""

    # 400
    BAD_JSON = auto()
    BAD_MULTIPART = auto()

    # 401, 403
    MISSING_KEY = auto()
    WRONG_KEY = auto()
    FORBIDDEN = auto()

    # 404, 405
    NOT_FOUND = auto()
    GALLERY_NOT_FOUND = auto()
    PERSON_NOT_FOUND = auto()
    FACE_NOT_FOUND = auto()
    KEY_NOT_FOUND = auto()
    METHOD_NOT_ALLOWED = auto()

    # 408
    UPLOAD_INCOMPLETE = auto()

    # 409
    LABEL_EXISTS = auto()
    LABEL_CASE = auto()
    NO_FACES = auto()
    PERSON_FULL = auto()
    GALLERY_NOT_EMPTY = auto()
    DEFAULT_GALLERY = auto()

    # 413
    TOO_LARGE = auto()
    TOO_MANY_FILES = auto()
    IMAGE_TOO_LARGE = auto()
    TOO_MANY_FACES = auto()
    METADATA_TOO_LARGE = auto()
    ARCHIVE_TOO_LARGE = auto()

    # 422
    INVALID_REQUEST = auto()
    BAD_IMAGE = auto()
    BAD_LABEL = auto()
    BAD_METADATA = auto()
    BAD_GALLERY_NAME = auto()
    BAD_ARCHIVE = auto()
    UNSUPPORTED_RATE = auto()
    NO_FACE = auto()
    MULTIPLE_FACES = auto()
    NO_SUCH_FACE = auto()
    LOW_QUALITY = auto()
    NO_USABLE_IMAGE = auto()

    # 500
    DAMAGED_RECORD = auto()
    NEWER_FORMAT = auto()
    INTERNAL_ERROR = auto()

    # 503
    BUSY = auto()
    STORAGE_UNAVAILABLE = auto()

    # 507
    DISK_FAILURE = auto()
