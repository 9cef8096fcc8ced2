"""Deletes old text and old turns. Age counts from arrival, so imported data is kept as long as any other."""

import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import groupby, islice

from monitor.config.retention import RetentionConfig
from monitor.core.clock import DAY, HOUR, MINUTE, hour_of
from monitor.failures.counting import keep_failure_counts
from monitor.metrics.rollups import keep_totals
from monitor.runtime.context import Monitor
from monitor.signals.feedback import FeedbackInterpreter
from monitor.store import Connection, counters, failure_modes, queues, retention, search_purge, turn_expiry, turns
from monitor.store.turn_expiry import OldTrace

BATCH = 200
HOURS_IN_A_BATCH = 10
"""Each hour's totals are rewritten, which takes as long as deleting dozens of turns."""
LONGEST_INTAKE = 5 * MINUTE
"""A request that began before midnight may store a trace of that day for this long after it."""
PAUSE_SECONDS = 0.11
"""A process that waits for SQLite's writer looks every 100 ms. Without a longer pause, it might never get its turn."""


def expiry_period(monitor: Monitor) -> int | None:
    """Return how often to look for old text and turns, or None if they are kept."""
    return MINUTE if _text_days(monitor.config.retention) else None


def _text_days(settings: RetentionConfig) -> float:
    return min(filter(None, (settings.text_days, settings.turn_days)), default=0)


def _cutoff(monitor: Monitor, days: float) -> int:
    return max(1, monitor.now() - int(days * DAY))


def _writing(monitor: Monitor, arrivals: Iterable[int]) -> AbstractContextManager[Connection]:
    """Begin the transaction that deletes from traces with these arrivals. It stops intake only for today's.

    A new trace may share the text of one that arrived on the same day, and has no row that could be locked.
    """
    today = (monitor.now() - LONGEST_INTAKE) // DAY
    return monitor.store.write_alone() if any(at // DAY >= today for at in arrivals) else monitor.store.write()


def expire(monitor: Monitor) -> bool:
    """Expire one batch of text and one of turns, and return whether there may be more."""
    has_more = False
    for one_batch in (expire_text, delete_turns):
        started = time.monotonic()
        if one_batch(monitor):
            has_more = True
            if not monitor.store.is_postgres:
                monitor.stopping.wait(min(PAUSE_SECONDS, time.monotonic() - started))
    return has_more


def expire_text(monitor: Monitor) -> bool:
    """Expire the text of one batch of traces and one of feedback, and return whether there may be more."""
    cutoff, now = _cutoff(monitor, _text_days(monitor.config.retention)), monitor.now()
    interpreter = FeedbackInterpreter(monitor.config.signals.feedback)
    with monitor.store.read() as db:
        arrivals = retention.due(db, cutoff, BATCH)
        if not arrivals and not retention.has_due_feedback(db, cutoff):
            return False
    with _writing(monitor, arrivals.values()) as db:
        pks = retention.lock_due(db, arrivals)
        count = retention.expire(db, pks) if pks else 0
        if count:
            search_purge.request(db)
        feedback = retention.expire_feedback(db, cutoff, BATCH, lambda given: bool(interpreter.read([given])))
        counts = {"expired_turns": count, "expired_other_traces": len(pks) - count, "expired_feedback": feedback}
        counters.add(db, counts, now)
    return feedback == BATCH or (len(arrivals) == BATCH and bool(pks))


def purge_period(monitor: Monitor) -> int | None:
    """Return how often to purge the search index, or None on PostgreSQL, where an entry is a row of its own."""
    return None if monitor.store.is_postgres else HOUR


def purge_search(monitor: Monitor) -> bool:
    """Do one step of purging deleted words from SQLite's search index, and return whether more are needed."""
    with monitor.store.read() as db:
        is_running = search_purge.is_running(db)
        # Release 0.1.0 expired text without asking for a purge.
        if not (is_running or search_purge.is_due(db, if_unknown=bool(_text_days(monitor.config.retention)))):
            return False
    with monitor.store.write() as db:
        if not is_running:
            search_purge.begin(db)
        has_more = search_purge.advance(db)
    if has_more:
        monitor.stopping.wait(PAUSE_SECONDS)
    return has_more


def delete_turns(monitor: Monitor) -> bool:
    """Delete one batch of old traces whose text has gone, and keep their counts. Return whether there was one."""
    if not (days := monitor.config.retention.turn_days):
        return False
    cutoff, now = _cutoff(monitor, days), monitor.now()
    with monitor.store.read() as db:
        due = _in_few_hours(turn_expiry.due(db, cutoff, BATCH * HOURS_IN_A_BATCH))
    if not due:
        return False
    with _writing(monitor, (trace.arrived for trace in due)) as db:
        pks = turn_expiry.lock_due(db, [trace.pk for trace in due])
        _delete(db, monitor.key, pks, cutoff, now)
    return bool(pks)


def _in_few_hours(due: Sequence[OldTrace]) -> list[OldTrace]:
    """Choose a batch. Those of a shuffled import would otherwise each lie in another hour."""
    hours = groupby(sorted(due), key=lambda trace: (trace.stream, hour_of(trace.time)))
    return [trace for _, own in islice(hours, HOURS_IN_A_BATCH) for trace in own][:BATCH]


def _delete(db: Connection, hashing_key: bytes, pks: Sequence[int], cutoff: int, now: int) -> None:
    heads = list(turns.summaries(db, pks).values())
    keep_totals(db, heads, cutoff)
    keep_failure_counts(db, hashing_key, heads, now)
    failure_modes.note_expired_failures(db, pks)
    queues.recount_rollups(db, heads, now)
    turn_expiry.delete_traces(db, pks, heads)
    counters.add(db, {"turns": -len(heads), "deleted_turns": len(heads)}, now)
