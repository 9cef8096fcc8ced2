"""Keeps the hourly totals current, and reads totals for any period."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from monitor.core.clock import HOUR, hour_of
from monitor.metrics.blocks import TurnCounter
from monitor.metrics.totals import Totals, add_up
from monitor.runtime.context import Monitor
from monitor.store import Connection, budget_shares, queues, rollup_changes, rollups, work
from monitor.store.turns import TurnSummary

OLD_HOURS_PER_RUN = 4
"""After an upgrade, so few are queued at a time that new turns never wait long behind them."""


@dataclass(frozen=True, slots=True)
class HourRecount:
    """An hour's new totals and changed blocks, ready to be stored."""

    stream: int
    hour: int
    body: bytes | None
    blocks: dict[tuple[int, int], bytes | None]
    change_pks: list[int]
    has_expired_turns: bool

    def save(self, db: Connection) -> None:
        """Store the totals, and delete the record of the changes that they include."""
        rollups.save(db, self.stream, self.hour, self.body)
        rollups.save_blocks(db, TurnCounter.kind, self.stream, self.blocks)
        rollup_changes.remove(db, self.change_pks)


def roll_up(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Count the changed blocks of each leased hour afresh, so that a rollup always equals a rebuild."""
    with monitor.store.read() as db:
        counted = {lease.key: recount_hour(db, *lease.key) for lease in leases}
    with monitor.store.write_side_by_side() as db:
        held = [counted[key] for key in sorted(work.finish(db, leases))]
        for recount in held:
            recount.save(db)
        # Neither an upgrade nor expiry changes how busy a day was, and a new share of the budget rewinds the detector.
        budget_shares.note_changed_times(db, (r.hour for r in held if r.change_pks and not r.has_expired_turns))
        work.move(db, queues.OLD_ROLLUPS, queues.ROLL_UP, monitor.now(), OLD_HOURS_PER_RUN)


def queue_old_hours(monitor: Monitor) -> None:
    """Start counting again the hours of an earlier release, even if no turn comes. `roll_up` then queues the rest."""
    with monitor.store.write() as db:
        work.move(db, queues.OLD_ROLLUPS, queues.ROLL_UP, monitor.now(), OLD_HOURS_PER_RUN)


def recount_hour(db: Connection, stream: int, hour: int) -> HourRecount:
    """Count what changed in an hour. An hour that has no blocks is counted whole, and split if it is busy."""
    counter, expired = TurnCounter(db, stream), _expired(db, stream, hour)
    change_pks, times = rollup_changes.read(db, counter.kind, stream, hour)
    totals = add_up([counter.recount(hour, times), *expired])
    body = totals.encode() if totals.segments else None
    return HourRecount(stream, hour, body, counter.changed, change_pks, bool(expired))


def keep_totals(db: Connection, heads: Collection[TurnSummary], cutoff: int) -> None:
    """Make these turns' counts a lasting part of their hours. Call it in the transaction that deletes them, first.

    The period that they lay in is recorded only up to `cutoff`, so that a wrong date cannot shut out live turns.
    """
    by_hour: dict[tuple[int, int], list[TurnSummary]] = defaultdict(list)
    for head in heads:
        by_hour[head.stream, hour_of(head.time)].append(head)
    for (stream, hour), own in by_hour.items():
        counter, facts = TurnCounter(db, stream), rollups.facts_of_turns(db, stream, hour, [head.pk for head in own])
        totals = counter.add_up([counter.totals_of(facts), *_expired(db, stream, hour)])
        rollups.save_expired(db, stream, hour, totals.encode(), [min(head.time, cutoff) for head in own])


def count(db: Connection, stream: int, since: int, until: int) -> Totals:
    """Return totals straight from the stored turns. It takes as long as the period has turns."""
    return TurnCounter(db, stream).count(since, until, since)


def hourly(db: Connection, stream: int, since: int, until: int) -> Iterator[tuple[int, Totals]]:
    """Yield each hour's totals, oldest first. The first and last may be of part of an hour."""
    first_whole, last_part = hour_of(since + HOUR - 1), hour_of(until)
    if since < first_whole:
        yield hour_of(since), TurnCounter(db, stream).read(since, min(first_whole, until))
    for hour, body in rollups.read(db, stream, first_whole, last_part):
        yield hour, Totals.decode(body)
    if first_whole <= last_part < until:
        # Turns that retention deleted count at the start of their hour, so that adjacent periods still add up.
        yield last_part, add_up([TurnCounter(db, stream).read(last_part, until), *_expired(db, stream, last_part)])


def between(db: Connection, stream: int, since: int, until: int) -> Totals:
    """Return a stream's totals for a period."""
    return add_up(totals for _, totals in hourly(db, stream, since, until))


def _expired(db: Connection, stream: int, hour: int) -> list[Totals]:
    body = rollups.read_expired(db, stream, hour)
    return [Totals.decode(body)] if body else []
