"""The pools from which the review queue picks turns."""

import random
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select

from monitor.store.labels import OVERALL, labels
from monitor.store.signals import signals
from monitor.store.traces import traces
from monitor.store.turns import turns
from monitor.store.verdicts import RARE, Series, verdicts

Pool = Literal["random", "low", "disputed"]


def pick(
    db: Connection, pool: Pool, stream: int, since: int, until: int, series: Series | None, chance: random.Random
) -> tuple[int, int] | None:
    """One turn's pk, each in the pool being as likely, and the pool's size. With no series, labels are overall ones."""
    query = select(turns.c.pk).where(turns.c.stream == stream, turns.c.time >= since, turns.c.time < until)
    query = query.where(*_among(pool, series), turns.c.pk.not_in(_done(pool, series)))
    query = query.where(~exists().where(traces.c.pk == turns.c.pk, traces.c.expired))
    size = db.scalar(select(func.count()).select_from(query.subquery()))
    if not size:
        return None
    return db.scalars(query.order_by(turns.c.time, turns.c.pk).offset(chance.randrange(size)).limit(1)).one(), size


def _among(pool: Pool, series: Series | None) -> list[ColumnElement[bool]]:
    own = [verdicts.c.series == series.pk] if series else []
    failed = turns.c.pk.in_(select(verdicts.c.turn).where(*own, verdicts.c.status == "fail", RARE))
    decided = exists().where(verdicts.c.turn == turns.c.pk, *own, verdicts.c.status.in_(("pass", "fail")))
    judged: list[ColumnElement[bool]] = [decided] if series else []
    if pool == "disputed":
        return [turns.c.pk.in_(select(signals.c.turn)), ~failed, *judged]
    return [failed] if pool == "low" else judged


def _done(pool: Pool, series: Series | None) -> Select[Any]:
    labelled = select(labels.c.turn).where(labels.c.judge == (series.judge if series else OVERALL))
    # A turn that was labelled for looking bad stays in the random pool. Without it, the pool would look too good.
    return labelled.where(labels.c.random | labels.c.probability.is_not(None)) if pool == "random" else labelled
