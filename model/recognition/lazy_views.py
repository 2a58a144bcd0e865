"""A person's views, of which those that have no weight need not stay in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from model.arrays import Array


class LazyViews(Mapping[str, Array]):
    """Views by name. One that is not held is read at each use. Threads may share it.

    Its content never changes, provided that `hold` is called before the source does.
    """

    __slots__ = ("_held", "_names", "_read")

    def __init__(
        self,
        names: Sequence[str],
        held: Mapping[str, Array],
        read: Callable[[], Mapping[str, Array]],
    ) -> None:
        self._names, self._held, self._read = names, held, read

    def __getitem__(self, name: str) -> Array:
        if name in self._held or name not in self._names:
            return self._held[name]
        return self._all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def hold(self) -> None:
        """Keep every view in memory from now on."""
        if not self._is_whole():
            self._held = {**self._all(), **self._held}

    def release(self) -> None:
        """Keep only the first view. Call it before any other thread has these views."""
        self._held = {self._names[0]: self._held[self._names[0]]}

    def _all(self) -> Mapping[str, Array]:
        # If `hold` was called during the read, the source may have changed under it.
        try:
            views = self._read()
        except Exception:
            if not self._is_whole():
                raise
        return self._held if self._is_whole() else views

    def _is_whole(self) -> bool:
        return len(self._held) == len(self._names)
