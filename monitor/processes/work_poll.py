"""Finds out with one query which of a process's jobs have work, so that idle jobs cost next to nothing."""

import math
import random
import threading
import time
from collections.abc import Collection

from monitor.runtime.clock_steps import follow_clock
from monitor.runtime.context import Monitor
from monitor.runtime.timings import note_idle
from monitor.store import work

FRESH_FOR_SECONDS = 0.15
STEP_ANYWAY_AFTER_SECONDS = 10
"""A step also sees to what is in no job's own queue, such as a periodic job's first run, or turns to build again."""


class WorkPoll:
    """Shared by all the threads of one scheduler."""

    def __init__(self, monitor: Monitor, names: Collection[str]) -> None:
        self._monitor, self._lock = monitor, threading.Lock()
        self._next_step = dict.fromkeys(names, -math.inf)
        self._with_work: set[str] = set()
        self._polled_at = -math.inf

    def is_worth_a_step(self, name: str) -> bool:
        """Return whether a job may have something to do. Raises UnavailableError."""
        monitor = self._monitor
        # After an outage, a step gives back the batches that it cut short.
        if time.monotonic() >= self._next_step[name] or monitor.store.has_just_failed:
            return True
        follow_clock(monitor)
        with self._lock:
            if monitor.store.has_just_failed:
                return False  # The thread before this one has waited for the store in vain.
            if time.monotonic() - self._polled_at >= FRESH_FOR_SECONDS:
                with monitor.store.read() as db:
                    self._with_work = work.stages_with_work(db, self._next_step.keys(), monitor.now())
                self._polled_at = time.monotonic()
            if name in self._with_work:
                return True
        note_idle(monitor, name)
        return False

    def note_step(self, name: str, *, worked: bool) -> None:
        """Record what came of a step. One that worked may have more to do, and may have queued work for others."""
        # Spread out, so that the threads do not all need a connection at the same moment.
        wait = 0 if worked else STEP_ANYWAY_AFTER_SECONDS * random.uniform(0.5, 1)
        self._next_step[name] = time.monotonic() + wait
        if worked:
            self._polled_at = -math.inf
