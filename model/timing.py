"""Measures how long each stage of a request takes.

The stages are `find` (decode and detect), `match` (views and scores), `store` and `retrain`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter

_seconds: ContextVar[dict[str, float]] = ContextVar("seconds")


@contextmanager
def record_stages() -> Iterator[dict[str, float]]:
    """Collect seconds by stage from this context, and from worker threads that inherit it."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def stage(name: str) -> Iterator[None]:
    seconds, start = _seconds.get({}), perf_counter()
    try:
        yield
    finally:
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - start
