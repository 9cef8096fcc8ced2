"""What alerts are worked out from: turns in order of time, with their verdicts and signals."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, exists, func, select, type_coerce

from monitor.store.outcomes import outcomes
from monitor.store.sampled_turns import LOWEST_INDEXED, in_sample, level_of, sampled_turns
from monitor.store.signals import signals
from monitor.store.sql import among
from monitor.store.traces import traces
from monitor.store.turns import turns
from monitor.store.verdicts import unflagged_probability_of, verdicts


def _between(stream: int, since: int, until: int) -> list[ColumnElement[bool]]:
    """Return the conditions for a stream's turns in a period. Both times are included."""
    return [turns.c.stream == stream, turns.c.time >= since, turns.c.time <= until]


def _judged(query: Select[*tuple[Any, ...]], series: int | None) -> Select[*tuple[Any, ...]]:
    if series is None:
        return query
    return query.where(exists().where(verdicts.c.turn == turns.c.pk, verdicts.c.series == series))


def nth_time(
    db: Connection, stream: int, since: int, until: int, n: int, *, judged_by: int | None = None, last: bool = False
) -> int | None:
    """Return the time of the period's n-th turn, counted from its start or its end. None if it has fewer."""
    query = _judged(select(turns.c.time).where(*_between(stream, since, until)), judged_by)
    time: int | None = db.scalar(query.order_by(turns.c.time.desc() if last else turns.c.time).offset(n - 1).limit(1))
    return time


def turns_between(
    db: Connection, stream: int, since: int, until: int, judged_by: int | None, level: int = 0
) -> Sequence[Any]:
    """Return (time, id, pk, session, user, segments as JSON, unflagged probability, latency, cost), in no order.

    With a `level`, it returns only that sample of sessions.
    """
    t = turns.c
    query = select(t.time, traces.c.id, t.pk, t.session_id, t.user_id, type_coerce(t.segments, Text))
    unflagged = t.unflagged_probability if judged_by is None else unflagged_probability_of(judged_by)
    query = _judged(query.add_columns(unflagged, t.latency_ms, t.cost_usd).join_from(turns, traces), judged_by)
    if level >= LOWEST_INDEXED:
        pks = select(sampled_turns.c.turn).where(*in_sample(stream, level, since, until))
        return db.execute(query.where(t.pk.in_(pks))).all()
    rows = db.execute(query.where(*_between(stream, since, until))).all()
    return [row for row in rows if level_of(row[3], row[1]) >= level] if level else rows


def session_ids(db: Connection, stream: int, since: int, until: int, limit: int) -> Sequence[str | None]:
    """Return the session id of each of a period's first turns."""
    query = select(turns.c.session_id).where(*_between(stream, since, until))
    return db.scalars(query.order_by(turns.c.time).limit(limit)).all()


def arrivals(db: Connection, stream: int, since: int, limit: int) -> Sequence[Any]:
    """Return (time, time of arrival) for the first turns from `since` on."""
    query = select(turns.c.time, traces.c.arrived).join_from(turns, traces)
    query = query.where(turns.c.stream == stream, turns.c.time >= since)
    return db.execute(query.order_by(turns.c.time).limit(limit)).all()


def statuses(db: Connection, pks: Collection[int], series: int) -> dict[int, str]:
    """Return the status of a series' verdict on each of these turns that has one."""
    query = select(verdicts.c.turn, verdicts.c.status).where(verdicts.c.series == series)
    return dict(db.execute(query.where(among(db, verdicts.c.turn, pks))).all())


def signalled(db: Connection, pks: Collection[int]) -> Sequence[Any]:
    """Return (turn, signal name) for each signal on these turns."""
    return db.execute(select(signals.c.turn, signals.c.name).where(among(db, signals.c.turn, pks))).all()


def outcome_values(db: Connection, pks: Collection[int], name: str) -> dict[int, float]:
    """Return the values of one outcome on these turns, by turn."""
    query = select(outcomes.c.turn, outcomes.c.value).where(outcomes.c.name == name)
    return dict(db.execute(query.where(among(db, outcomes.c.turn, pks))).all())


def latest_turns(db: Connection, stream: int, until: int, limit: int) -> Sequence[Any]:
    """Return (time, session_id, project, id, arrived) for the last turns up to a time, oldest first."""
    query = select(turns.c.time, turns.c.session_id, traces.c.project, traces.c.id, traces.c.arrived)
    query = query.join_from(turns, traces).where(turns.c.stream == stream, turns.c.time <= until)
    return db.execute(query.order_by(turns.c.time.desc()).limit(limit)).all()[::-1]


def count_turns(db: Connection, stream: int, since: int, until: int, at_most: int) -> int:
    """Return the number of turns in the period, counting no further than `at_most`."""
    some = select(turns.c.pk).where(*_between(stream, since, until)).limit(at_most)
    return db.scalar(select(func.count()).select_from(some.subquery())) or 0


def with_status(db: Connection, stream: int, since: int, until: int, series: int, status: str) -> Sequence[Any]:
    """Return (time, turn id) for the first turns whose verdict from the series has this status."""
    has = exists().where(verdicts.c.turn == turns.c.pk, verdicts.c.series == series, verdicts.c.status == status)
    query = select(turns.c.time, traces.c.id).join_from(turns, traces).where(*_between(stream, since, until), has)
    return db.execute(query.order_by(turns.c.time, traces.c.id).limit(1000)).all()


def signals_by_session(db: Connection, stream: int, since: int, until: int, limit: int) -> Sequence[Any]:
    """Return (id of a turn with a signal, number of signals in its session) for the sessions with the most."""
    count, session = func.count(), func.coalesce(turns.c.session_id, traces.c.id)
    query = select(func.min(traces.c.id), count).select_from(turns.join(traces).join(signals))
    query = query.where(*_between(stream, since, until)).group_by(session)
    return db.execute(query.order_by(count.desc(), session).limit(limit)).all()
