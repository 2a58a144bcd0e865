"""Spreads work over the cores in forked processes, because much of it holds Python's lock."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

CHUNKS_A_CORE = 16

_jobs: list[Callable[[int], Any]] = []


def on_every_core(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return the result for each item, in order.

    The workers inherit `work` and the items, so only the results must be picklable. Whatever else
    `work` changes in memory is lost.
    """
    cores = min(len(os.sched_getaffinity(0)), len(items))
    if cores < 2:
        return list(map(work, items))
    _jobs.append(lambda index: work(items[index]))
    try:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
            chunk = max(1, len(items) // (cores * CHUNKS_A_CORE))
            return list(pool.map(_run, range(len(items)), chunksize=chunk))
    finally:
        _jobs.pop()


def _run(index: int) -> Any:
    return _jobs[-1](index)
