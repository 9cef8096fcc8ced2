"""Collects each batch's duration and lag in memory, and adds them to the store's histograms now and then."""

import threading
from collections.abc import Iterable

from monitor.core.clock import DAY, FOREVER, SECOND
from monitor.core.errors import UnavailableError
from monitor.runtime.context import Monitor
from monitor.store import job_timings
from monitor.store.job_timings import LAG, TimingBucket

BOUNDS = (*(int(seconds * SECOND) for seconds in (0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 900, 3600)), FOREVER)


class _UnsavedTimings:
    def __init__(self, _monitor: Monitor) -> None:
        self._lock = threading.Lock()
        self._buckets: dict[tuple[str, str, int], TimingBucket] = {}
        self.idle_at: dict[str, int] = {}

    def add(self, buckets: Iterable[TimingBucket]) -> None:
        with self._lock:
            for new in buckets:
                key = (new.job, new.measure, new.upper_bound)
                kept = self._buckets.setdefault(key, TimingBucket(*key))
                kept.batches += new.batches
                kept.total += new.total
                kept.last_success = max(kept.last_success, new.last_success)

    def take(self) -> list[TimingBucket]:
        with self._lock:
            taken, self._buckets = self._buckets, {}
        return list(taken.values())


def note_timing(monitor: Monitor, job: str, measure: str, amount: int, *, succeeded: bool = False) -> None:
    """Count one batch's duration or lag, in microseconds."""
    bound = next(bound for bound in BOUNDS if amount <= bound)
    monitor.once(_UnsavedTimings).add([TimingBucket(job, measure, bound, 1, amount, monitor.now() * succeeded)])


def note_idle(monitor: Monitor, job: str) -> None:
    """Note that a job has nothing to do, so that whatever it does next has waited since now at most."""
    monitor.once(_UnsavedTimings).idle_at[job] = monitor.now()


def note_lag(monitor: Monitor, job: str, due: int) -> None:
    """Count how long a batch waited to start, given the earliest due time of its rows.

    Imported turns are due in the past and judges' calls are ordered by rank, so a due time alone may overstate it.
    """
    now = monitor.now()
    lag = now - max(due, monitor.once(_UnsavedTimings).idle_at.get(job, due))
    if lag < DAY:
        note_timing(monitor, job, LAG, max(0, lag))


def save_timings(monitor: Monitor) -> None:
    """Add this process's timings to the store. They are kept for next time if the store is unavailable."""
    unsaved = monitor.once(_UnsavedTimings)
    if buckets := unsaved.take():
        try:
            with monitor.store.write_intake() as db:
                job_timings.add(db, buckets)
        except UnavailableError:
            unsaved.add(buckets)
