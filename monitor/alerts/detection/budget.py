"""Shares the false-alarm budget between streams, by their traffic on the day before.

A share belongs to a day of turn time, so a new stream leaves every earlier checkpoint valid, and a dead one takes none.
"""

from collections.abc import Mapping, Sequence
from math import ceil, log2

from monitor.alerts.detection.baseline import LEARNED_AFTER
from monitor.core.clock import DAY, MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.metrics import rollups
from monitor.store import Connection, alerts, budget_shares, segments, work
from monitor.store.budget_shares import CHANGED_DAYS, NEWCOMER, halvings_of
from monitor.store.segments import Segment

MOST_HALVINGS = 7
ROUNDING_SLACK = 0.2
"""Shares are powers of two, so that a little late data seldom changes one. Over 87% of the traffic counts as all."""
DAYS_PER_RUN = 400


def share_budget(turns_by_stream: Mapping[int, int]) -> dict[int, int]:
    """Return how many times each stream's budget is halved. A new stream counts as one more of the busy streams."""
    total, busy = sum(turns_by_stream.values()), sum(n >= LEARNED_AFTER for n in turns_by_stream.values())
    ratios = {stream: total / n for stream, n in turns_by_stream.items()} | {NEWCOMER: busy + 1}
    return {stream: min(MOST_HALVINGS, ceil(log2(ratio) - ROUNDING_SLACK)) for stream, ratio in ratios.items()}


def update_budget_shares(db: Connection, now: int) -> None:
    """Count the finished days whose turns changed, and queue the detectors whose share on the next day changed."""
    leases = work.claim(db, CHANGED_DAYS, now=now, due_by=now, until=now + MINUTE, limit=DAYS_PER_RUN, isolate=False)
    days = sorted(work.finish(db, leases))
    streams = segments.streams(db, ALL_PROJECTS) if days else []
    for (day,) in days:
        next_day = day + DAY
        turns = {s.pk: round(rollups.between(db, s.pk, day, next_day).at(s.pk, "turns")) for s in _in_use(streams, day)}
        before, after = budget_shares.of_day(db, next_day), share_budget({pk: n for pk, n in turns.items() if n})
        if before != after:
            budget_shares.replace_day(db, next_day, after)
            for stream in _in_use(streams, next_day):
                if halvings_of(before, stream.pk) != halvings_of(after, stream.pk):
                    alerts.rewind_detectors(db, stream.pk, next_day, now)


def _in_use(streams: Sequence[Segment], day: int) -> list[Segment]:
    return [stream for stream in streams if stream.first_time < day + DAY and stream.last_time >= day]


def budget_share(db: Connection, stream: int, day: int) -> float:
    """Return a stream's share of the budget on the day that starts at this time."""
    return 0.5 ** halvings_of(budget_shares.of_day(db, day), stream)
