"""The gallery service, which the native API, the CompreFace routes and the console all share.

`opening.open_service` makes a `service.Service`, whose `gallery(name)` does the work. It takes the
values in `options` and returns those in `results`. Every call blocks and is thread-safe. Expected
failures are a `ServiceError`, a `ModelError` or a `StorageError`, each with a `code`.
"""
