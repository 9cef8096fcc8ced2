"""The projects, period and environment that a reader asks about."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from judges.turn import Time
from monitor.config.section import suggest
from monitor.core.clock import DAY, FOREVER, HOUR, MINUTE, micros
from monitor.core.dimensions import BUILT_IN, is_metadata
from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.core.projects import Projects
from monitor.store import Connection, segments
from monitor.store.segments import Segment
from monitor.store.sql import among

UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True, slots=True)
class Scope:
    projects: Projects
    """All that the reader may see. `project` narrows it to the one that they asked for."""
    since: int = -FOREVER
    until: int = FOREVER
    project: str | None = None
    environment: str | None = None

    def covers(self, segment: Segment) -> bool:
        return segment.project in self.projects.narrowed_to(self.project) and self.environment in (
            None,
            segment.environment,
        )


def parse_scope(
    projects: Projects,
    now: int,
    since: str | None,
    until: str | None,
    project: str | None = None,
    environment: str | None = None,
) -> Scope:
    start = _time("since", since, now) if since else -FOREVER
    end = _time("until", until, now) if until else FOREVER
    if start >= end:
        raise InputError("since: must be before until")
    return Scope(projects, start, end, project or None, environment or None)


def segments_in(db: Connection, scope: Scope, dimensions: Collection[str] | None = None) -> list[Segment]:
    """Return the scope's streams with their segments, or with only those of some dimensions, whatever their times."""
    c, streams = segments.segments.c, list(filter(scope.covers, segments.streams(db, scope.projects)))
    query = select(segments.segments).where(among(db, c.project, {stream.project for stream in streams}))
    query = query.where(among(db, c.environment, {stream.environment for stream in streams}))
    if dimensions is not None:
        query = query.where(c.dimension.in_(["", *map(storable, dimensions)]))
    return [Segment(*row) for row in db.execute(query.order_by(c.pk))]


def shown_segments(db: Connection, scope: Scope, by: str | None) -> list[tuple[Segment, list[Segment]]]:
    """Return each stream in scope with its segments along the dimension `by`, or with only itself if `by` is None."""
    if by and by not in BUILT_IN and not is_metadata(by):
        raise InputError(f"by: unknown dimension '{by}'. {suggest(by, list(BUILT_IN))}")
    known = sorted(
        segments_in(db, scope, [by] if by else []),
        key=lambda s: (s.project, s.environment, s.value),
    )
    return [
        (stream, [s for s in known if (s.project, s.environment, s.dimension) == (*place, by or "")])
        for stream in known
        if not stream.dimension and (place := (stream.project, stream.environment))
    ]


def _time(name: str, text: str, now: int) -> int:
    if ago := re.fullmatch(r"(\d{1,5}) ?([mhdw])", text.strip().lower()):
        return now - int(ago[1]) * UNITS[ago[2]]
    try:
        return micros(TypeAdapter(Time).validate_python(text.strip()))
    except ValidationError:
        raise InputError(f"{name}: expected a time such as 2026-12-01, 2026-12-01T10:00Z, 6h or 7d") from None
