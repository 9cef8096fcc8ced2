"""Groups the failures that a store already held when it was upgraded to have failure modes."""

from dataclasses import asdict, dataclass, replace

from monitor.core.clock import FOREVER, HOUR
from monitor.runtime.context import Monitor
from monitor.store import Connection, failures, queues, state, work

PERIOD, TURNS_PER_STEP = HOUR, 5000
STATE = "failure_backfill"
"""The migration that adds failure modes writes it."""


@dataclass(frozen=True, slots=True)
class BackfillProgress:
    """How far the job has come. It works from the newest turn to the oldest."""

    last_turn: int = 0
    """The pk of the last turn stored before the upgrade. A mode that has such a turn is not new."""
    remaining_up_to: int = 0


def backfill_progress(db: Connection) -> BackfillProgress:
    """Return the progress of the backfill. A store that began empty has nothing to do."""
    return BackfillProgress(**state.get(db, STATE) or {})


def is_backfilling(db: Connection) -> bool:
    """Return whether any failure from before the upgrade has yet to be grouped."""
    return bool(backfill_progress(db).remaining_up_to) or failures.queued_since(db, queues.GROUP_FAILURES) == -FOREVER


def group_old_failures(monitor: Monitor) -> bool:
    """Queue some of the old failing turns for grouping. Returns whether more remain."""
    with monitor.store.read() as db:
        progress = backfill_progress(db)
        if not progress.remaining_up_to:
            return False
        after = max(0, progress.remaining_up_to - TURNS_PER_STEP)
        pks = failures.failed_between(db, after, progress.remaining_up_to)
    with monitor.store.write() as db:
        # While these wait, any turn may have an ungrouped failure, so no mode is called new or fixed.
        work.add(db, queues.GROUP_FAILURES, {(pk,): -FOREVER for pk in pks}, monitor.now())
        state.put(db, STATE, asdict(replace(progress, remaining_up_to=after)))
    return after > 0
