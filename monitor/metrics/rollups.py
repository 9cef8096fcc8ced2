"""Keeps the hourly totals current, and reads totals for any period."""

from collections.abc import Iterator

from monitor.core.clock import HOUR, hour_of
from monitor.metrics.tally import tally
from monitor.metrics.totals import Totals, add_up
from monitor.runtime.context import Monitor
from monitor.store import Connection, budget_shares, rollups, verdicts, work


def roll_up(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Count each changed hour afresh, so that a rollup always equals a rebuild."""
    with monitor.store.read() as db:
        counted = {(stream, hour): count(db, stream, hour, hour + HOUR) for stream, hour in (x.key for x in leases)}
    with monitor.store.write() as db:
        for stream, hour in work.finish(db, leases):
            totals = counted[stream, hour]
            rollups.save(db, stream, hour, totals.encode() if totals.segments else None)
        budget_shares.note_changed_times(db, (lease.key[1] for lease in leases))


def count(db: Connection, stream: int, since: int, until: int) -> Totals:
    """Totals straight from the turns."""
    facts = rollups.facts(db, stream, since, until)
    if not facts.turns:
        return add_up([])
    return tally(facts, {pk for pk, series in verdicts.all_series(db).items() if series.sampled})


def hourly(db: Connection, stream: int, since: int, until: int) -> Iterator[tuple[int, Totals]]:
    """Each hour's totals, oldest first. An hour that the period covers only in part is counted on the spot."""
    first_whole, last_part = hour_of(since + HOUR - 1), hour_of(until)
    if since < first_whole:
        yield hour_of(since), count(db, stream, since, min(first_whole, until))
    for hour, body in rollups.read(db, stream, first_whole, last_part):
        yield hour, Totals.decode(body)
    if first_whole <= last_part < until:
        yield last_part, count(db, stream, last_part, until)


def between(db: Connection, stream: int, since: int, until: int) -> Totals:
    return add_up(totals for _, totals in hourly(db, stream, since, until))
