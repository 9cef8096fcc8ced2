"""The period and place that a reader asks about."""

import re
from dataclasses import dataclass

from pydantic import TypeAdapter, ValidationError

from judges.turn import Time
from monitor.clock import DAY, FOREVER, HOUR, MINUTE, micros
from monitor.config.section import suggest
from monitor.errors import InputError
from monitor.store import Connection, segments
from monitor.store.segments import Segment

UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True, slots=True)
class Scope:
    since: int = -FOREVER
    until: int = FOREVER
    project: str | None = None
    environment: str | None = None

    def covers(self, segment: Segment) -> bool:
        return self.project in (None, segment.project) and self.environment in (None, segment.environment)


def scope_of(
    now: int, since: str | None, until: str | None, project: str | None = None, environment: str | None = None
) -> Scope:
    start = _time("since", since, now) if since else -FOREVER
    end = _time("until", until, now) if until else FOREVER
    if start >= end:
        raise InputError("since: must be before until")
    return Scope(start, end, project or None, environment or None)


def shown_segments(db: Connection, scope: Scope, by: str | None) -> list[tuple[Segment, list[Segment]]]:
    """Each stream in scope, with its segments along a dimension or, with no dimension, with itself."""
    if by and by not in segments.DIMENSIONS:
        raise InputError(f"by: unknown dimension '{by}'. {suggest(by, list(segments.DIMENSIONS))}")
    known = sorted(filter(scope.covers, segments.read(db).values()), key=lambda s: (s.project, s.environment, s.value))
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
