"""When each version of a judge came into use, whether another has replaced it, and why it gave errors."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, func, select, update

from monitor.store import state
from monitor.store.sql import insert_missing, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turns
from monitor.store.verdicts import DECIDED, RARE, Series, StoredVerdict, all_series, reasons, series, verdicts

# What a judge is asked. Another model, filter, rate or title does not make its earlier failures wrong.
WORDING = (
    *("check", "options", "question", "passes_when", "fails_when", "reads", "may_read", "scope", "policy"),
    *("examples", "scale", "pass_at", "choices", "pass_on"),
)
REPLACED_IN_ORDER = "replaced_series"
"""The name in `state` of the list of replaced series, in the order in which they were last used."""

series_history = Table(
    "series_history",
    metadata,
    Column("series", BigInteger, primary_key=True, autoincrement=False),
    Column("first_used", BigInteger, nullable=False),
    Column("is_replaced", Boolean, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


def record_use(db: Connection, pks: Collection[int], now: int) -> set[int]:
    """Record that these series are in use, and so replace their judges' other versions.

    Returns those that had been replaced and are now in use again, as after a rollback.
    """
    before = replaced(db)
    insert_missing(db, series_history, [{"series": pk, "first_used": now, "is_replaced": False} for pk in pks])
    names = select(series.c.judge).where(series.c.pk.in_(pks)).correlate(None)
    versions = select(series.c.pk).where(series.c.judge.in_(names))
    c = series_history.c
    db.execute(update(series_history).where(c.series.in_(versions)).values(is_replaced=c.series.not_in(pks)))
    if newly := replaced(db) - before:
        earlier = [pk for pk in state.get(db, REPLACED_IN_ORDER) or () if pk not in newly]
        state.put(db, REPLACED_IN_ORDER, [*earlier, *sorted(newly)])
    return before.intersection(pks)


def successors(db: Connection, known: Mapping[int, Series]) -> dict[int, list[int]]:
    """Return, for each of the `known` series, the versions of its judge that were used after it.

    A judge's current version has none. After a rollback, that is not its newest.
    """
    versions: dict[str, list[int]] = {}
    for pk, own in known.items():
        versions.setdefault(own.judge, []).append(pk)
    if len(versions) < len(known):
        in_use = first_used(db).keys() - replaced(db)
        places = {pk: place for place, pk in enumerate(state.get(db, REPLACED_IN_ORDER) or ())}
        for pks in versions.values():
            pks.sort(key=lambda pk: (pk in in_use, places.get(pk, -1), pk))
    return {pk: pks[place + 1 :] for pks in versions.values() for place, pk in enumerate(pks)}


def superseded(judged: Sequence[StoredVerdict], later: Mapping[int, Collection[int]]) -> set[int]:
    """Return the series whose verdicts on one turn no longer count, as one of their `successors` has decided it."""
    decided = {verdict.series for verdict in judged if verdict.status in DECIDED}
    return {verdict.series for verdict in judged if not decided.isdisjoint(later[verdict.series])}


def failed_and_judged_again(db: Connection, pk: int) -> dict[int, int]:
    """Return, by pk, the times of the turns that this series and another version judged, and that either failed."""
    known, other = all_series(db), verdicts.alias("other")
    versions = [own.pk for own in known.values() if own.judge == known[pk].judge]
    query = select(verdicts.c.turn, turns.c.time).join_from(verdicts, turns, turns.c.pk == verdicts.c.turn)
    is_repeated = select(other.c.turn).where(
        other.c.turn == verdicts.c.turn,
        other.c.series.in_(versions),
        other.c.series != verdicts.c.series,
        (other.c.series == pk) | (verdicts.c.series == pk),
    )
    query = query.where(RARE, verdicts.c.series.in_(versions), verdicts.c.status == "fail", is_repeated.exists())
    return dict(db.execute(query).all())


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
