"""Lists the turns of a short period that a judge passed or failed, for periods too short to have rollups."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, literal, select

from monitor.store.turns import turns
from monitor.store.verdicts import DECIDED, probability_of, verdicts


def between(db: Connection, stream: int, since: int, until: int, series: Collection[int] | None) -> list[Any]:
    """Return each such turn's time, segments, series and sampling probability. With no `series`, it is every turn.

    A turn that several of the series decided is listed once, under the newest.
    """
    period = (turns.c.stream == stream, turns.c.time >= since, turns.c.time < until)
    if series is None:
        return list(db.execute(select(turns.c.time, turns.c.segments, literal(0), literal(1.0)).where(*period)))
    query = select(turns.c.pk, turns.c.time, turns.c.segments, verdicts.c.series, probability_of(verdicts.c.series))
    decided = (verdicts.c.series.in_(series), verdicts.c.status.in_(DECIDED))
    rows = db.execute(query.join_from(turns, verdicts).where(*period, *decided))
    return list({row.pk: row[1:] for row in sorted(rows, key=lambda row: row.series)}.values())
