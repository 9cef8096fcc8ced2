"""A cache that is bounded in bytes, and as quick to read as a dictionary."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

MEGABYTE = 2**20


class Memo(dict[K, V]):
    """`memo[key]` computes what is missing. Threads may share it: at worst, two compute the same value.

    A full memo starts afresh, because keeping an order of use would cost more on every hit than it saves.
    """

    def __init__(self, compute: Callable[[K], V], size: Callable[[K], int], limit: int) -> None:
        super().__init__()
        self._compute, self._size, self._limit, self._held = compute, size, limit, 0

    def __missing__(self, key: K) -> V:
        value = self._compute(key)
        if (size := self._size(key)) < self._limit // 8:
            self._held += size
            if self._held > self._limit:
                self.clear()
                self._held = size
            self[key] = value
        return value


def word_memo(compute: Callable[[str], V]) -> Memo[str, V]:
    """Room for some 45,000 words."""
    return Memo(compute, lambda word: 250 + 2 * len(word), 12 * MEGABYTE)
