"""Makes glibc's allocator give the memory of decoded images back to the system."""

import ctypes
import platform

LOW_MEMORY_BYTES = 1 << 30
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # glibc's options for mallopt


def tune_allocator(decoding_bytes: int | None) -> None:
    """Stop glibc from keeping the memory of images that are no longer in use."""
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_ARENA_MAX, 1)  # or each thread keeps as much as the largest image it ever decoded
    if decoding_bytes and decoding_bytes < LOW_MEMORY_BYTES:
        # Give large blocks back at once. Keeping them for reuse is faster, but the next image may
        # need blocks of other sizes, and the process would then hold both.
        mallopt(M_MMAP_THRESHOLD, 1 << 20)
        mallopt(M_TRIM_THRESHOLD, 8 << 20)


def release_free_memory() -> None:
    """Make glibc give back what is free in the middle of its heap, which it otherwise keeps."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
