"""Hourly counts of each failure mode. They are a cache of the `failures` table."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table

from monitor.store.sql import Json, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

failure_counts = Table(
    "failure_counts",
    metadata,
    Column("stream", BigInteger, primary_key=True),
    Column("hour", BigInteger, primary_key=True),
    Column("mode", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    Column("turns", Integer, nullable=False),
    Column("weight", Double, nullable=False),
    Column("session_squares", Double, nullable=False),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("users", LargeBinary, nullable=False),
    Column("segments", Json, nullable=False),
    Index(None, "mode", "hour"),
    info=NO_CUSTOMER_TEXT,
)
