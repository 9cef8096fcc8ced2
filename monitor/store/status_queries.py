"""Small queries that only the status needs."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from monitor.core.projects import Projects
from monitor.store.segments import segments
from monitor.store.sql import in_projects
from monitor.store.traces import traces
from monitor.store.turns import turns


def count_turns(db: Connection, projects: Projects) -> int:
    """Return how many turns these projects have."""
    streams = select(segments.c.pk).where(segments.c.dimension == "", in_projects(segments.c.project, projects))
    return db.scalar(select(func.count()).where(turns.c.stream.in_(streams))) or 0


def trace_ids(db: Connection, pks: Collection[int]) -> list[str]:
    """Return the ids of a few traces. A turn has its trace's pk and id."""
    return list(db.scalars(select(traces.c.id).where(traces.c.pk.in_(pks)).order_by(traces.c.pk)))
