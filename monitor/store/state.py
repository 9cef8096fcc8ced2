"""Small named values: the key's fingerprint, cursors, and the like."""

from typing import Any

from sqlalchemy import Column, Connection, Table, select

from monitor.store.sql import Json, Key, metadata, upsert

state = Table("state", metadata, Column("name", Key, primary_key=True), Column("value", Json), sqlite_with_rowid=False)


def get(db: Connection, name: str) -> Any:
    return db.scalar(select(state.c.value).where(state.c.name == name))


def put(db: Connection, name: str, value: Any) -> None:
    upsert(db, state, [{"name": name, "value": value}])
