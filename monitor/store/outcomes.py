"""What feedback says about a turn or session besides trouble, in the form in which it is counted."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Column, Connection, Double, Table, delete, select

from monitor.store.sql import Key, chunks, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import turn_column

# On the turn that earned them, with the value 1.
THUMBS_UP, COPIED = "thumbs_up", "copied"
# Before the name of any numeric feedback, with its value.
SCORE = "score:"
# On a session's first turn, which stands for the session. The value of `resolved` is the seconds that it took.
OPENS, RESOLVED, UNRESOLVED, CONVERTED, UNCONVERTED = "opens", "resolved", "unresolved", "converted", "unconverted"
OPPOSITES = {RESOLVED: UNRESOLVED, CONVERTED: UNCONVERTED}
"""For each outcome of a session, the name under which its "no" is stored."""

outcomes = Table(
    "outcomes",
    metadata,
    turn_column(),
    Column("name", Key, primary_key=True),
    Column("value", Double, nullable=False),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, dict[str, float]]:
    """Return each turn's outcomes by name. A turn without outcomes maps to an empty dict."""
    found: dict[int, dict[str, float]] = defaultdict(dict)
    for chunk in chunks(pks):
        for turn, name, value in db.execute(select(outcomes).where(outcomes.c.turn.in_(chunk))):
            found[turn][name] = value
    return found


def replace(db: Connection, by_turn: Mapping[int, Mapping[str, float]]) -> None:
    for chunk in chunks(by_turn):
        db.execute(delete(outcomes).where(outcomes.c.turn.in_(chunk)))
    rows = [{"turn": pk, "name": name, "value": value} for pk, own in by_turn.items() for name, value in own.items()]
    if rows:
        db.execute(outcomes.insert(), rows)
