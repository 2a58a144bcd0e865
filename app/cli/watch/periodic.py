"""Repeats a task at intervals, in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def every(seconds: float, task: Callable[[], None]) -> Iterator[None]:
    """Repeat a task in another thread while the block runs."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            task()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
