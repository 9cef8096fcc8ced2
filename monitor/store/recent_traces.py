"""The traces that arrived last."""

from sqlalchemy import Connection, select

from monitor.store import traces


def recent(db: Connection, limit: int) -> list[traces.Trace]:
    """Newest first."""
    table = traces.traces
    pks = db.scalars(select(table.c.pk).where(~table.c.expired).order_by(table.c.pk.desc()).limit(limit)).all()
    return sorted(traces.load(db, pks), key=lambda trace: -trace.pk)
