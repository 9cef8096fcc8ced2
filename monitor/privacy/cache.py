"""Bounded caches that are as quick to read as a dictionary."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

MEGABYTE = 2**20
CACHED_WORDS, LONGEST_CACHED_WORD = 45_000, 160


class WordMemo(dict[str, V]):
    """`memo[word]` computes what is missing. Threads may share it: at worst, two compute the same value.

    A full memo starts afresh, because keeping an order of use would cost more on every hit than it saves.
    """

    def __init__(self, compute: Callable[[str], V]) -> None:
        super().__init__()
        self._compute = compute

    def __missing__(self, word: str) -> V:
        value = self._compute(word)
        if len(word) <= LONGEST_CACHED_WORD:
            if len(self) >= CACHED_WORDS:
                self.clear()
            self[word] = value
        return value


class BatchMemo(Generic[K, V]):
    """A cache of a limited size in bytes, whose missing values are computed many at a time. Threads may share it."""

    def __init__(self, size: Callable[[K], int], limit: int) -> None:
        self._values: dict[K, V] = {}
        self._size, self._limit, self._held = size, limit, 0

    def get_all(self, keys: set[K], compute: Callable[[Sequence[K]], Sequence[V]]) -> dict[K, V]:
        """Return the value of each key, computing all that are missing in one call."""
        values = self._values
        found = {key: value for key in keys if (value := values.get(key)) is not None}
        if len(found) < len(keys):
            missing = list(keys.difference(found))
            for key, value in zip(missing, compute(missing), strict=True):
                found[key] = value
                self._keep(key, value)
        return found

    def get_one(self, key: K, compute: Callable[[Sequence[K]], Sequence[V]]) -> V:
        """Return the value of one key, computing it if it is missing."""
        if (value := self._values.get(key)) is None:
            self._keep(key, value := compute([key])[0])
        return value

    def _keep(self, key: K, value: V) -> None:
        if (size := self._size(key)) < self._limit // 8:
            self._held += size
            if self._held > self._limit:
                self._values, self._held = {}, size
            self._values[key] = value
