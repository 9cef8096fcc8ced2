"""Notices when the clock is set back, and moves the queued work back with it, so that no job waits out the step."""

import threading

from monitor.core.clock import MINUTE, SECOND
from monitor.runtime.context import Monitor
from monitor.store import state, work

SMALLEST_STEP = 2 * SECOND
LAST_STEP = "last_clock_step"
SAME_STEP_WITHIN = MINUTE // 4


class _LatestTime:
    def __init__(self, monitor: Monitor) -> None:
        self.lock = threading.Lock()
        self.time = monitor.now()


def follow_clock(monitor: Monitor) -> None:
    """Make all queued work due earlier if the clock has stepped back since the last call."""
    latest = monitor.once(_LatestTime)
    with latest.lock:
        now = monitor.now()
        step, latest.time = latest.time - now, now
    if step < SMALLEST_STEP:
        return
    with monitor.store.write_alone() as db:
        # Every process on the machine sees the step, and only one may apply it.
        last = state.get(db, LAST_STEP)
        if last is None or abs(now - last) > min(step, SAME_STEP_WITHIN):
            state.put(db, LAST_STEP, now)
            work.move_earlier(db, step, now)
