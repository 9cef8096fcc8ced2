"""Decides how far back a detector goes to read late data, so that constant late data cannot stop it catching up."""

from dataclasses import dataclass

from monitor.alerts.detection.measures import Measure
from monitor.core.clock import DAY, FOREVER, HOUR, MINUTE, SECOND
from monitor.store import Connection, alerts, checkpoints, counters, detector_input, state
from monitor.store.checkpoints import Checkpoint

LATEST_TIME, LATEST_TURNS = HOUR, 20_000
"""A change is read if it is within either of these from the last turn that was read."""
LONG_REWIND = 3000
"""A rewind over more observations than this waits until BETWEEN_LONG_REWINDS after the last such one ended."""
BETWEEN_LONG_REWINDS = MINUTE
READ_MEANWHILE = 30 * SECOND
"""While a long rewind waits, turns that are this late are still read."""
IMPORTED_AFTER, IMPORT_LASTS, NEIGHBOURS = 5 * MINUTE, DAY, 100
"""A change belongs to an import if most turns near it arrived this long after their time, within the last day."""


@dataclass(frozen=True, slots=True)
class Rewind:
    """Where a detector starts, and what it leaves for later."""

    checkpoint: Checkpoint | None
    is_long: bool = False
    is_cut_short: bool = False
    """Some change was too late to be read."""
    postponed_since: int = FOREVER
    """The turn time of the earliest change that waits for `next_long_at`."""
    next_long_at: int = 0
    was_stored: bool = False


def _state_name(stream: int, measure: Measure) -> str:
    return f"rewind:{stream}:{measure.name}"


def plan_rewind(db: Connection, stream: int, measure: Measure, changed_since: int, now: int) -> Rewind:
    """Return where to start reading, given the turn time of the earliest change since the last run."""

    def last_by(time: int) -> Checkpoint | None:
        return checkpoints.last_by(db, stream, measure.name, time, measure.settings)

    stored = state.get(db, _state_name(stream, measure))
    postponed, next_long_at = stored or (FOREVER, 0)
    # The clock may have stepped back.
    next_long_at, since = min(next_long_at, now + BETWEEN_LONG_REWINDS), min(changed_since, postponed)
    wanted, (read_until, position) = last_by(since), checkpoints.progress(db, stream, measure.name, measure.settings)
    if position - (wanted.position if wanted else 0) <= LONG_REWIND or _is_import(db, stream, since, now):
        return Rewind(wanted, next_long_at=next_long_at, was_stored=bool(stored))
    if now < next_long_at:
        start = last_by(max(changed_since, read_until - READ_MEANWHILE))
        return Rewind(start, postponed_since=since, next_long_at=next_long_at)
    by_count = detector_input.nth_time(db, stream, -FOREVER, read_until, LATEST_TURNS, last=True)
    earliest = min(read_until - LATEST_TIME, -FOREVER if by_count is None else by_count)
    start = last_by(max(since, earliest))
    return Rewind(start, is_long=True, is_cut_short=start is not None and since < start.time)


def _is_import(db: Connection, stream: int, since: int, now: int) -> bool:
    near = detector_input.arrivals(db, stream, since, NEIGHBOURS)
    return 2 * sum(arrived > max(time + IMPORTED_AFTER, now - IMPORT_LASTS) for time, arrived in near) > len(near)


def save_rewind(db: Connection, stream: int, measure: Measure, rewind: Rewind, now: int, *, has_more: bool) -> None:
    """Remember when the next long rewind may start, and queue one that waits. `has_more` means more pages to read."""
    is_catching_up = rewind.is_long or (has_more and now < rewind.next_long_at)
    next_long_at = now + BETWEEN_LONG_REWINDS if is_catching_up else rewind.next_long_at
    if rewind.postponed_since < FOREVER:
        alerts.detect_again(db, {(stream, measure.name): FOREVER}, next_long_at)
    if now < next_long_at or rewind.postponed_since < FOREVER:
        state.put(db, _state_name(stream, measure), [rewind.postponed_since, next_long_at])
    elif rewind.was_stored:
        state.put(db, _state_name(stream, measure), None)
    counters.add(db, {"changes_too_late_for_alerts": int(rewind.is_cut_short)}, now)
