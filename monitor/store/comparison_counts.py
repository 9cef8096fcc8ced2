"""Counts a segment's turns by the other segments that they are in. Rollups hold no such cross-tabulation."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import log2
from typing import Any

import orjson
from sqlalchemy import BigInteger, Connection, Select, Text, case, exists, func, literal, select, type_coerce

from monitor.store.outcomes import outcomes
from monitor.store.sampled_turns import HIGHEST, LOWEST_INDEXED, in_sample, sampled_turns
from monitor.store.signals import signals
from monitor.store.turns import members, turns
from monitor.store.verdicts import probability_of, verdicts

ColumnsByProfile = dict[tuple[int, ...], dict[str, float]]
"""Columns named as in `metrics/tally.py`, by the pks of all of a turn's segments."""

_PROFILE = type_coerce(turns.c.segments, Text)
_PRIME = 1_000_003


@dataclass(frozen=True, slots=True)
class SegmentSample:
    """A share of a segment's turns in a period."""

    stream: int
    segment: int
    since: int
    until: int
    share: float
    by_session: bool
    """Sessions are small, so a small share may be read from the index of sampled sessions."""


def _sample(wanted: SegmentSample) -> Select[Any]:
    """Return a query for the turns' profiles. They are picked by a hash, so that no rhythm in them matters."""
    m, share, level = members.c, wanted.share, min(HIGHEST, int(-log2(wanted.share)))
    if wanted.by_session and level >= LOWEST_INDEXED:
        s, share = sampled_turns.c, share * 2**level
        is_member = exists().where(m.segment == wanted.segment, m.time == s.time, m.turn == s.turn)
        source, pk = sampled_turns, s.turn
        conditions = [*in_sample(wanted.stream, level, wanted.since, wanted.until - 1), is_member]
    else:
        source, pk = members, m.turn
        conditions = [m.segment == wanted.segment, m.time >= wanted.since, m.time < wanted.until]
    if share < 1:
        conditions.append(pk * literal(618_034, BigInteger) % _PRIME < int(share * _PRIME))
    return select(_PROFILE).select_from(source.join(turns, turns.c.pk == pk)).where(*conditions).group_by(_PROFILE)


def count_turns(db: Connection, wanted: SegmentSample, checks: Collection[int]) -> ColumnsByProfile:
    """Count turns, sessions, signals, outcomes and the verdicts of these code checks, in a share of a segment."""
    sample = _sample(wanted)

    def amounts() -> Iterator[tuple[str, str, float]]:
        for profile, count, in_sessions in db.execute(sample.add_columns(func.count(), func.count(turns.c.session_id))):
            yield from ((profile, "turns", count), (profile, "sessions", count - in_sessions))
        for prefix, table in (("signal", signals), ("outcome", outcomes)):
            query = sample.join(table, table.c.turn == turns.c.pk).add_columns(table.c.name, func.count())
            for profile, name, count in db.execute(query.group_by(table.c.name)):
                yield profile, "sessions" if (prefix, name) == ("outcome", "opens") else f"{prefix}:{name}", count
        for series in checks:
            yield from _verdict_sums(db, sample, series, literal(1))

    return _collect(amounts())


def count_sampled_verdicts(db: Connection, wanted: SegmentSample, series: int) -> ColumnsByProfile:
    """Count a model judge's verdicts in a share of a segment, weighted by their sampling probabilities."""
    weight = 1.0 / func.coalesce(probability_of(series), 1.0)
    return _collect(_verdict_sums(db, _sample(wanted), series, weight))


def _verdict_sums(db: Connection, sample: Select[Any], series: int, weight: Any) -> Iterator[tuple[str, str, float]]:
    status = select(verdicts.c.status).where(verdicts.c.turn == turns.c.pk, verdicts.c.series == series)
    columns = (_PROFILE.label("profile"), status.scalar_subquery().label("status"), weight.label("w"))
    rows = sample.group_by(None).with_only_columns(*columns).subquery().c
    sums = (func.count(), func.sum(rows.w), func.sum(case((rows.status == "pass", rows.w), else_=0)))
    query = select(rows.profile, *sums, func.sum(rows.w * rows.w)).where(rows.status.in_(("pass", "fail")))
    for profile, *values in db.execute(query.group_by(rows.profile)):
        for name, value in zip(("n", "w", "wy", "ww"), values, strict=True):
            yield profile, f"judge:{series}:{name}", float(value)


def _collect(amounts: Iterator[tuple[str, str, float]]) -> ColumnsByProfile:
    by_text: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for profile, column, amount in amounts:
        by_text[profile][column] += amount
    return {tuple(orjson.loads(profile)): dict(columns) for profile, columns in by_text.items()}
