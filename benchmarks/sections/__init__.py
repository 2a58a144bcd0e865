"""Holds the sections of `benchmarks.galleries`. Each file has a `show` that prints its tables."""
