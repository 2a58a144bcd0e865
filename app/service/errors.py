"""The reasons for which the service refuses a request.

Like `model.errors.ModelError` and `storage.errors.StorageError`, each has a stable `code`, and its
text tells a user what was wrong and what to do. The text may hold a label, so it is never logged.
"""


class ServiceError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Invalid(ServiceError):
    """The input is wrong in itself: bad_label, bad_metadata, bad_gallery_name, bad_archive."""


class NotFound(ServiceError):
    """It names something that is not there: person_not_found, face_not_found."""


class Conflict(ServiceError):
    """It clashes with what is stored.

    label_exists, label_case, no_faces, person_full, gallery_not_empty, default_gallery.
    """


class Revoked(ServiceError):
    """The request's key is unknown, revoked, or has ended with its gallery."""

    code = "wrong_key"

    def __init__(self) -> None:
        super().__init__(self.code, "This key is unknown, or has been revoked.")


class TooLarge(ServiceError):
    """It is past a limit: metadata_too_large, archive_too_large."""
