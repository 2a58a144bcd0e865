"""Defines a store's errors. Their messages name files, never people, so they may be logged."""


class StorageError(Exception):
    code = "storage_error"


class GalleryNotFound(StorageError):
    code = "gallery_not_found"

    def __init__(self, name: str) -> None:
        super().__init__(f"There is no gallery {name!r}. Create it first.")


class Unavailable(StorageError):
    """The database cannot be reached. It is worth trying again."""

    code = "storage_unavailable"


class DiskFailure(StorageError):
    """The disk is full, read-only or broken. The change is either whole or absent."""

    code = "disk_failure"


class Damaged(StorageError):
    code = "damaged_record"


class NewerFormat(StorageError):
    code = "newer_format"


class InUse(StorageError):
    """Another process owns the data folder."""

    code = "folder_in_use"
