"""Lets a server's jobs leave the cores to its receivers during a burst, so that senders wait less."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.sharedctypes import RawValue

from monitor.runtime.context import Monitor

LONGEST_PAUSE_SECONDS = 10
"""The jobs pause for this long in all, and not again until they have caught up."""
BUSY_FOR_SECONDS = 0.5
"""Bridges the gaps between one sender's requests."""
LOOK_EVERY_SECONDS = 0.05


class ReceiverLoad:
    """Whether the requests being stored could use every core. The server writes it, and its job processes read it."""

    def __init__(self, cores: int) -> None:
        self._cores, self._requests, self._lock = cores, 0, threading.Lock()
        self.busy_until = RawValue("d", 0)
        """By `time.monotonic`, in memory that is shared with the processes to which it is passed as they start."""

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Count one request while the code inside stores it."""
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            if max(self._requests, self._requests + change) >= self._cores:
                self.busy_until.value = time.monotonic() + BUSY_FOR_SECONDS
            self._requests += change


def receiver_load(monitor: Monitor) -> ReceiverLoad:
    """Return this process's count of the requests being stored."""
    return monitor.once(_new_load)


def _new_load(_monitor: Monitor) -> ReceiverLoad:
    return ReceiverLoad(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class JobPause:
    """Pauses one thread of jobs while the receivers are busy, within a bound."""

    def __init__(
        self, busy_until: Callable[[], float], sleep: Callable[[float], bool], now: Callable[[], float] = time.monotonic
    ) -> None:
        """Set up the pause. `sleep` must return True if the process is stopping."""
        self._busy_until, self._sleep, self._now = busy_until, sleep, now
        self._paused_for = 0.0

    def wait(self) -> None:
        """Return once the receivers have a core to spare, or the jobs have paused long enough."""
        while self._paused_for < LONGEST_PAUSE_SECONDS and (started := self._now()) < self._busy_until():
            if self._sleep(LOOK_EVERY_SECONDS):
                return
            self._paused_for += self._now() - started

    def caught_up(self) -> None:
        """Note that no job has work left, so that they may pause again."""
        self._paused_for = 0
