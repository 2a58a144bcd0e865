from tests.storage.stores import postgres, reopen

__all__ = ["postgres", "reopen"]
