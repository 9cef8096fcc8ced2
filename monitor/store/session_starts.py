"""Reads the first turns of many sessions at once."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from monitor.store.sql import among
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row, turns


def first_turns(
    db: Connection, sessions: Collection[tuple[str, str]], count: int, without: Collection[int] = ()
) -> list[TurnSummary]:
    """Return the first `count` turns of each session, which is given by its project and id. They come in no order.

    The turns whose pks are in `without` are passed over.
    """
    if not sessions:
        return []
    place = func.rank().over(partition_by=(turns.c.session_id, turns.c.stream), order_by=turns.c.time).label("place")
    own = among(db, turns.c.session_id, {id_ for _, id_ in sessions})
    ranked = select(turns.c.pk, place).where(own, ~among(db, turns.c.pk, without)).subquery()
    first = db.scalars(select(ranked.c.pk).where(ranked.c.place <= count)).all()
    heads = map(summary_from_row, db.execute(select_summaries().where(among(db, turns.c.pk, first))))
    return [head for head in heads if (head.project, head.session_id) in sessions]
