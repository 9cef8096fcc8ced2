"""Finds the failure modes behind a drop in a judge's pass rate."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from monitor.core.clock import DAY, FOREVER
from monitor.store import Connection, failure_modes, failures, segments, verdicts
from monitor.store.alerts import Alert
from monitor.store.failures import SeenFailure
from monitor.store.segments import Segment

MOST_READ, MOST_SHOWN = 500, 3
BEFORE = 7 * DAY
SMALLEST_PART = 0.1
"""A mode is named if it explains at least this much of the drop."""


def modes_that_grew(db: Connection, alert: Alert, stream: Segment) -> list[dict[str, Any]]:
    """Return the modes that explain most of a drop, as `{id, title, count, before, after}`, the largest rise first.

    `before` and `after` are shares of the judged turns: the alert's own two failure rates, split by mode.
    """
    if not alert.series or alert.baseline is None or alert.observed is None:
        return []
    periods = ((alert.since - BEFORE, alert.since), (alert.since, alert.resolved_at or FOREVER))
    before, after = (failures.failed_by(db, alert.series, stream.pk, *period, MOST_READ) for period in periods)
    if alert.segment and after:
        known = segments.of_stream(db, stream.pk).values()
        inside = {segment.pk for segment in known if segment.record == alert.segment}
        after = [seen for seen in after if not inside.isdisjoint(seen.segments)]
        # A new release has no earlier turns, and is held to all the traffic before it.
        before = [seen for seen in before if not inside.isdisjoint(seen.segments)] or before
    is_sampled = verdicts.all_series(db)[alert.series].sampled
    was, now = _rates(before, 1 - alert.baseline, is_sampled), _rates(after, 1 - alert.observed, is_sampled)
    least = max(0.0, SMALLEST_PART * (alert.baseline - alert.observed))
    grown = sorted((pk for pk in now if pk > 0 and now[pk] - was[pk] > least), key=lambda pk: was[pk] - now[pk])
    modes = failure_modes.by_pk(db, grown)
    return [
        {
            "id": modes[pk].id,
            "title": modes[pk].title,
            "count": len({seen.failure.turn for seen in after if seen.failure.mode == pk}),
            "before": round(was[pk], 6),
            "after": round(now[pk], 6),
        }
        for pk in grown
        if modes[pk].origin != "judge"  # It would only repeat the alert.
    ][:MOST_SHOWN]


def _rates(found: Sequence[SeenFailure], failure_rate: float, is_sampled: bool) -> dict[int, float]:
    weights = {seen.failure.turn: 1 / seen.probability if is_sampled else 1.0 for seen in found}
    total, rates = sum(weights.values()), defaultdict[int, float](float)
    for mode, turn in sorted({(seen.failure.mode, seen.failure.turn) for seen in found}):
        rates[mode] += failure_rate * weights[turn] / total
    return rates
