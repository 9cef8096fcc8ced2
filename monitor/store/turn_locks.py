"""Locks turns, so that what a side-by-side transaction reads about them holds until it commits."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Connection, select

from monitor.store.sql import among, is_postgres
from monitor.store.turns import turns


def lock_turns(db: Connection, pks: Collection[int], *, to: Literal["replace", "annotate", "refer"]) -> None:
    """Wait for these turns. Call it once in a transaction, before reading them.

    `replace` is for storing a new revision or deleting, and excludes everyone. `annotate` is for writing verdicts,
    signals or probabilities, and excludes others who do. `refer` only keeps the turns at their revision.
    """
    if pks and is_postgres(db):
        query = select(turns.c.pk).where(among(db, turns.c.pk, pks)).order_by(turns.c.pk)
        db.execute(query.with_for_update(read=to == "refer", key_share=to != "replace"))
