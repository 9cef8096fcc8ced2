"""Signals on turns, with their evidence."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Column, Connection, Index, Table, Text, delete, select

from monitor.store.sql import Key, chunks, metadata
from monitor.store.turns import turn_column

signals = Table(
    "signals",
    metadata,
    turn_column(),
    Column("name", Key, primary_key=True),
    Column("evidence", Text, nullable=False),
    Index(None, "name"),
    sqlite_with_rowid=False,
)


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, dict[str, str]]:
    """Each turn's evidence by signal name. A turn without signals maps to an empty dict."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    query = select(signals).order_by(signals.c.turn, signals.c.name)
    for chunk in chunks(pks):
        for turn, name, evidence in db.execute(query.where(signals.c.turn.in_(chunk))):
            found[turn][name] = evidence
    return found


def replace(db: Connection, by_turn: Mapping[int, Mapping[str, str]]) -> None:
    for chunk in chunks(by_turn):
        db.execute(delete(signals).where(signals.c.turn.in_(chunk)))
    rows = [
        {"turn": turn, "name": name, "evidence": evidence}
        for turn, found in by_turn.items()
        for name, evidence in found.items()
    ]
    if rows:
        db.execute(signals.insert(), rows)
