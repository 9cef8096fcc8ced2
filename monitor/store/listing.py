"""Lists of turns, filtered and paged."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, exists, select, tuple_

from monitor.clock import FOREVER
from monitor.store.segments import segments
from monitor.store.signals import signals
from monitor.store.turns import Head, head_of, members, select_heads, turns
from monitor.store.verdicts import series, verdicts

Position = tuple[int, int]
"""A turn's time and pk."""


@dataclass(frozen=True, slots=True)
class TurnFilter:
    since: int = -FOREVER
    until: int = FOREVER
    project: str | None = None
    environment: str | None = None
    segment: dict[str, str] = field(default_factory=dict)
    judge: str | None = None
    verdict: str | None = None
    signal: str | None = None
    session_id: str | None = None
    user_id: str | None = None


def page(
    db: Connection, wanted: TurnFilter, *, after: Position | None = None, limit: int, newest_first: bool = False
) -> list[Head]:
    query = select_heads().where(turns.c.time >= wanted.since, turns.c.time < wanted.until)
    if place := [segments.c[name] == value for name in ("project", "environment") if (value := getattr(wanted, name))]:
        query = query.where(turns.c.stream.in_(select(segments.c.pk).where(*place)))
    for name in ("session_id", "user_id"):
        if value := getattr(wanted, name):
            query = query.where(turns.c[name] == value)
    for dimension, value in wanted.segment.items():
        named = select(segments.c.pk).where(segments.c.dimension == dimension, segments.c.value == value)
        member = (members.c.segment.in_(named), members.c.time == turns.c.time, members.c.turn == turns.c.pk)
        query = query.where(exists().where(*member))
    if wanted.judge or wanted.verdict:
        judged = exists().where(verdicts.c.turn == turns.c.pk)
        if wanted.judge:
            judged = judged.where(verdicts.c.series.in_(select(series.c.pk).where(series.c.judge == wanted.judge)))
        query = query.where(judged.where(verdicts.c.status == wanted.verdict) if wanted.verdict else judged)
    if wanted.signal:
        query = query.where(exists().where(signals.c.turn == turns.c.pk, signals.c.name == wanted.signal))
    position = tuple_(turns.c.time, turns.c.pk)
    if after:
        query = query.where(position < after if newest_first else position > after)
    order = (turns.c.time.desc(), turns.c.pk.desc()) if newest_first else (turns.c.time, turns.c.pk)
    return [head_of(row) for row in db.execute(query.order_by(*order).limit(limit))]
