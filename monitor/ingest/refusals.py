"""Counts refusals without writing: they come in floods, and often because the store cannot be written."""

import threading
from collections import Counter

from monitor.core.errors import UnavailableError
from monitor.runtime.context import Monitor
from monitor.store import counters


class Refusals:
    def __init__(self, monitor: Monitor) -> None:
        self.lock = threading.Lock()
        self.counts: Counter[str] = Counter()
        self.details: dict[str, str] = {}


def note_refusal(monitor: Monitor, name: str, detail: str) -> None:
    refusals = monitor.once(Refusals)
    with refusals.lock:
        refusals.counts[counters.PROBLEM + name] += 1
        refusals.details[counters.PROBLEM + name] = detail


def save_refusals(monitor: Monitor) -> None:
    """Add this process's refusals to the status. They are kept for next time if the store is unavailable."""
    refusals = monitor.once(Refusals)
    with refusals.lock:
        counts, refusals.counts = refusals.counts, Counter()
    if not counts:
        return
    try:
        with monitor.store.write_intake() as db:
            counters.add(db, counts, monitor.now(), refusals.details)
    except UnavailableError:
        with refusals.lock:
            refusals.counts += counts
