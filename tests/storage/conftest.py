from tests.storage.stores import reopen

__all__ = ["reopen"]
