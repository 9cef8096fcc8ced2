"""Counts refusals in memory first: they come in floods, and often because the store cannot be written."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from monitor.core.errors import UnavailableError
from monitor.ingest.senders import current_sender
from monitor.runtime.context import Monitor
from monitor.store import counters
from monitor.store.counters import ProblemCause

NamedCause = tuple[str, ProblemCause]


class _UnsavedRefusals:
    def __init__(self, _monitor: Monitor) -> None:
        self.lock = threading.Lock()
        self.causes: dict[str, dict[tuple[str, str | None], ProblemCause]] = {}

    def add(self, refusals: Iterable[NamedCause]) -> None:
        with self.lock:
            for name, cause in refusals:
                causes, key = self.causes.setdefault(name, {}), (cause.detail, cause.sender)
                if key not in causes and len(causes) > counters.CAUSES_KEPT:
                    # The store would not keep the oldest cause anyway. Its count goes to the next oldest.
                    dropped, oldest = causes.pop(next(iter(causes))), next(iter(causes))
                    causes[oldest] = replace(causes[oldest], total=causes[oldest].total + dropped.total)
                earlier = causes.pop(key, None)
                causes[key] = replace(cause, total=cause.total + earlier.total) if earlier else cause

    def read(self, *, clear: bool) -> list[NamedCause]:
        with self.lock:
            found = [(name, cause) for name, causes in self.causes.items() for cause in causes.values()]
            if clear:
                self.causes = {}
        return found


def note_refusal(monitor: Monitor, name: str, detail: str) -> None:
    """Count one refusal as the problem `name`, from the current sender. `save_refusals` stores it later."""
    monitor.once(_UnsavedRefusals).add([(name, ProblemCause(detail, current_sender(), 1, monitor.now()))])


def unsaved_refusals(monitor: Monitor) -> list[NamedCause]:
    """Return the refusals that this process has not stored yet, oldest first."""
    return monitor.once(_UnsavedRefusals).read(clear=False)


def save_refusals(monitor: Monitor) -> None:
    """Add this process's refusals to the stored problems. They are kept for next time if the store is unavailable."""
    unsaved = monitor.once(_UnsavedRefusals)
    if not (refusals := unsaved.read(clear=True)):
        return
    try:
        with monitor.store.write_intake() as db:
            # By name, which is the order in which every writer locks the counters.
            for name, cause in sorted(refusals, key=lambda refusal: refusal[0]):
                counters.add_problem(db, name, cause.detail, cause.last_time, cause.total, sender=cause.sender)
    except UnavailableError:
        unsaved.add(refusals + unsaved.read(clear=True))
