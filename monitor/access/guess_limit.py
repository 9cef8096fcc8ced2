"""Limits how fast one client can guess passwords, without locking out anybody else."""

import threading
from collections import Counter, deque

from monitor.core.clock import MINUTE
from monitor.runtime.context import Monitor

Key = tuple[str, ...]


class GuessLimit:
    """Counts the last minute's wrong guesses under each key, in this process. Get it with `monitor.once`."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._lock = monitor, threading.Lock()
        self._guesses: deque[tuple[int, Key]] = deque()
        self._counts: Counter[Key] = Counter()

    def take(self, key: Key, most: int) -> bool:
        """Count a guess and return True, unless the key has had `most` already.

        A guess is counted before it is checked, so that guesses sent in parallel cannot pass the limit.
        """
        now = self._monitor.now()
        with self._lock:
            while self._guesses and self._guesses[0][0] <= now - MINUTE:
                self._uncount(self._guesses.popleft()[1])
            if self._counts[key] >= most:
                return False
            self._guesses.append((now, key))
            self._counts[key] += 1
            return True

    def give_back(self, key: Key) -> None:
        """Stop counting the key's latest guess, which turned out to be right."""
        with self._lock:
            if latest := next((guess for guess in reversed(self._guesses) if guess[1] == key), None):
                self._guesses.remove(latest)
                self._uncount(key)

    def _uncount(self, key: Key) -> None:
        self._counts[key] -= 1
        if not self._counts[key]:
            del self._counts[key]
