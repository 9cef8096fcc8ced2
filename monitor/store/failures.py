"""Failures: one row for each thing that went wrong in a turn, with the failure mode that it belongs to."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table

from monitor.store.sql import Key, metadata
from monitor.store.text_policy import KEPT_UNTIL_ERASED
from monitor.store.turns import turn_column

# In place of a mode's pk, so that one index serves the modes and both kinds of ungrouped failure.
WAITING = 0
"""The model has not read it yet."""
ONE_OFF = -1
"""It was read, and is like no mode and no other failure."""
UNMATCHED_REQUEST = -2
"""It has only a signal, and too few users have opened a session with a request like its own."""

# It holds no text: what a failure says is read from its turn, so erasure and retention have nothing more to find.
failures = Table(
    "failures",
    metadata,
    turn_column(),
    Column("source", Key, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("series", BigInteger, nullable=False),
    Column("key", Key),
    Column("mode", BigInteger, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("read_in_call", Integer, nullable=False),
    Index(None, "mode", "time"),
    Index(None, "stream", "time"),
    info=KEPT_UNTIL_ERASED,
    sqlite_with_rowid=False,
)
