"""Copies one store into another, whichever database each is on."""

from sqlalchemy import Connection, delete, func, select

from monitor.core.errors import InputError
from monitor.store import search, traces, turns
from monitor.store.engine import Store
from monitor.store.schema import whole_schema
from monitor.store.sql import chunks, is_postgres


def copy(source: Store, target: Store) -> None:
    """Copy every table from one snapshot of the source, all or nothing. The target must hold no traces."""
    tables = whole_schema().sorted_tables
    with source.read() as old, target.write_alone() as new:
        if new.scalar(select(traces.traces.c.pk).limit(1)) is not None:
            raise InputError("the store to restore into already holds traces; point the settings at an empty one")
        for table in reversed(tables):
            new.execute(delete(table))
        for table in tables:
            for rows in old.execute(select(table).execution_options(yield_per=2000)).mappings().partitions():
                new.execute(table.insert(), [dict(row) for row in rows])
            if is_postgres(new) and (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                new.execute(select(func.setval(sequence, func.coalesce(func.max(serial), 0) + 1, False)))
        _index(new)


def _index(db: Connection) -> None:
    """Build the search index afresh, since the two databases' search indexes have nothing in common."""
    live = db.scalars(select(turns.turns.c.pk).join(traces.traces).where(~traces.traces.c.expired)).all()
    for chunk in chunks(live, 500):
        search.add(db, {pk: stored.turn for pk, stored in turns.load(db, chunk).items()})
