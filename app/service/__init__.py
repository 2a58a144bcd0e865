"""The use cases that the native API, the CompreFace routes and the console all share.

`opening.open_service` makes a `Service`, whose `gallery(name)` does the work. Every call blocks and
is thread-safe. An expected failure is a `ServiceError`, `ModelError` or `StorageError`.
"""
