"""Small named values: the key's fingerprint, cursors, and the like."""

from typing import Any

from sqlalchemy import Column, Connection, Table, select

from monitor.store.sql import Json, Key, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

state = Table(
    "state",
    metadata,
    Column("name", Key, primary_key=True),
    Column("value", Json),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


def get(db: Connection, name: str) -> Any:
    """Return the value stored under a name, or None."""
    return db.scalar(select(state.c.value).where(state.c.name == name))


def put(db: Connection, name: str, value: Any) -> None:
    """Store a JSON value under a name, in place of any earlier one."""
    upsert(db, state, [{"name": name, "value": value}])
