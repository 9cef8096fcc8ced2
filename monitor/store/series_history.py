"""When each version of a judge came into use, whether another has replaced it, and why it gave errors."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, func, select, update

from monitor.store.sql import insert_missing, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turns
from monitor.store.verdicts import RARE, Series, all_series, reasons, series, verdicts

# What a judge is asked. Another model, filter, rate or title does not make its earlier failures wrong.
WORDING = (
    *("check", "options", "question", "passes_when", "fails_when", "reads", "may_read", "scope", "policy"),
    *("examples", "scale", "pass_at", "choices", "pass_on"),
)

series_history = Table(
    "series_history",
    metadata,
    Column("series", BigInteger, primary_key=True, autoincrement=False),
    Column("first_used", BigInteger, nullable=False),
    Column("is_replaced", Boolean, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


def record_use(db: Connection, pks: Collection[int], now: int) -> None:
    """Record that these series are in use, and so replace their judges' other versions."""
    insert_missing(db, series_history, [{"series": pk, "first_used": now, "is_replaced": False} for pk in pks])
    names = select(series.c.judge).where(series.c.pk.in_(pks)).correlate(None)
    versions = select(series.c.pk).where(series.c.judge.in_(names))
    c = series_history.c
    db.execute(update(series_history).where(c.series.in_(versions)).values(is_replaced=c.series.not_in(pks)))


def first_used(db: Connection) -> dict[int, int]:
    """Return when each series came into use, by pk. One that never did is left out."""
    return {row.series: row.first_used for row in db.execute(select(series_history))}


def replaced(db: Connection) -> set[int]:
    """Return the series whose judge has since been used in another version, which after a rollback is an older one."""
    return set(db.scalars(select(series_history.c.series).where(series_history.c.is_replaced)))


def retired_wordings(db: Connection) -> set[int]:
    """Return the series whose judge has since been used with another wording, or with other options."""
    known, earlier = all_series(db), replaced(db)
    latest = {known[pk].judge: _wording(known[pk]) for pk in first_used(db).keys() - earlier}
    return {pk for pk in earlier if _wording(known[pk]) != latest.get(known[pk].judge)}


def _wording(own: Series) -> dict[str, Any]:
    return {key: own.definition[key] for key in WORDING if own.definition.get(key)}


def error_causes(db: Connection, pk: int, stream: int, since: int, until: int, limit: int) -> list[tuple[str, int]]:
    """Return the commonest reasons of a series' `error` verdicts in a stream and period, each with its count."""
    joined = verdicts.join(turns, turns.c.pk == verdicts.c.turn).outerjoin(
        reasons, (reasons.c.turn == verdicts.c.turn) & (reasons.c.series == verdicts.c.series)
    )
    query = select(reasons.c.reason, func.count()).select_from(joined)
    query = query.where(RARE, verdicts.c.series == pk, verdicts.c.status == "error")
    query = query.where(turns.c.stream + 0 == stream, turns.c.time >= since, turns.c.time < until)
    query = query.group_by(reasons.c.reason).order_by(func.count().desc(), reasons.c.reason).limit(limit)
    return [(reason or "", count) for reason, count in db.execute(query)]
