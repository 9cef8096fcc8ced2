"""Tells an export that continues from its last run which turns are new, and which are not ready yet."""

from collections.abc import Collection

import orjson
from sqlalchemy import Connection, func, select

from monitor.core.clock import FOREVER
from monitor.store import queues
from monitor.store.sql import among
from monitor.store.traces import traces
from monitor.store.turns import turns
from monitor.store.work import work


def last_trace(db: Connection) -> int:
    """Return the highest pk of a trace. Call it under `write_alone`, so that no lower one can still commit."""
    return db.scalar(select(func.max(traces.c.pk))) or 0


def unfinished_traces(db: Connection) -> set[int]:
    """Return the pks of the traces that still wait to be built into a turn, sampled or judged."""
    keys = db.scalars(select(work.c.key).where(work.c.stage.in_((queues.SETTLE, queues.SAMPLE, queues.JUDGE))))
    return {orjson.loads(key)[0] for key in keys}


def earliest_time(db: Connection, after: int, also: Collection[int]) -> int:
    """Return the earliest time among the turns whose pk is above `after` or in `also`, or FOREVER if there is none."""
    # `+ 0` keeps the planner from walking the index on time from its start.
    earliest = select(func.min(turns.c.time + 0))
    times = (db.scalar(earliest.where(test)) for test in (turns.c.pk > after, among(db, turns.c.pk, also)))
    return min((time for time in times if time is not None), default=FOREVER)
