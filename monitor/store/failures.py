"""The turns that failed a judge or raised a signal."""

from sqlalchemy import Connection, select, union

from monitor.store.signals import signals
from monitor.store.turns import Head, head_of, select_heads, turns
from monitor.store.verdicts import RARE, verdicts


def failed_turns(db: Connection, since: int, until: int) -> list[Head]:
    failed = union(select(verdicts.c.turn).where(RARE, verdicts.c.status == "fail"), select(signals.c.turn))
    query = select_heads().where(turns.c.pk.in_(failed), turns.c.time >= since, turns.c.time < until)
    return [head_of(row) for row in db.execute(query.order_by(turns.c.time, turns.c.pk))]
