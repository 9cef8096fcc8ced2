"""All SQL. Each module declares its tables, with functions that take a connection."""

from monitor.store.engine import Connection, Store

__all__ = ["Connection", "Store"]
