"""A period's totals, cut into the steps of a chart, with what happened during it."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from monitor.core.clock import DAY, HOUR, MINUTE, iso
from monitor.core.dimensions import DEPLOYED
from monitor.core.projects import Projects
from monitor.metrics import rollups
from monitor.metrics.totals import add_up
from monitor.metrics.traffic import Columns
from monitor.store import Connection, changes
from monitor.store.rollups import last_expired_hour
from monitor.store.scope import Scope, parse_scope
from monitor.store.segments import Segment
from monitor.web.pages.charts import Chart, Mark, Point, draw
from monitor.web.pages.measures import PageMetric
from monitor.web.pages.view import View

STEPS = (5 * MINUTE, 15 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)
MOST_STEPS = 48
FEWEST_TURNS_IN_A_STEP = 8


@dataclass(frozen=True, slots=True)
class TimeBucket:
    """One step of a chart, with one segment's totals."""

    since: int
    until: int
    columns: Columns


class Timeline:
    """The totals of a page's period. Its `totals` cover every segment of the stream, and its steps only `segment`."""

    def __init__(self, db: Connection, view: View, segment: Segment, scope: Scope | None = None) -> None:
        assert view.stream
        self.view, self.segment, stream = view, segment, view.stream
        self.start, self.end = (scope.since, scope.until) if scope else (view.start, view.end)
        scope = scope or view.scope
        self.hours = list(rollups.hourly(db, stream.pk, scope.since, scope.until))
        self.totals = add_up(totals for _, totals in self.hours)
        self.columns = self.totals.of(segment.pk)
        self.steps = self._steps(db, stream)
        firsts = (s for s in view.own_segments() if s.dimension in DEPLOYED)
        # A value that was there from the first hour is not a change, so it gets no mark.
        self.marks = [
            Mark(s.first_time, s.dimension, s.value) for s in firsts if s.first_time > stream.first_time + HOUR
        ]
        recorded = changes.between(db, Scope(view.projects, self.start, self.end, stream.project, stream.environment))
        self.marks += [Mark(c.time, "change", c.name) for c in recorded]

    def _steps(self, db: Connection, stream: Segment) -> list[TimeBucket]:
        length = self.end - self.start
        most = min(MOST_STEPS, max(12, self.columns.get("turns", 0) / FEWEST_TURNS_IN_A_STEP))
        # Of turns that retention deleted, only the hour is known.
        has_minutes = last_expired_hour(db, stream.pk, self.start, self.end) is None
        allowed = (size for size in STEPS if size >= HOUR or has_minutes)
        size = next((size for size in allowed if length / size <= most), (length // (MOST_STEPS * DAY) + 1) * DAY)
        starts = range(self.start - self.start % size, self.end, size)
        bounds = {start: (max(start, self.start), min(start + size, self.end)) for start in starts}
        if size < HOUR:
            totals = {start: rollups.between(db, stream.pk, *own) for start, own in bounds.items()}
        else:
            grouped = groupby(self.hours, key=lambda hour: hour[0] - hour[0] % size)
            totals = {start: add_up(own.only([self.segment.pk]) for _, own in hours) for start, hours in grouped}
        return [TimeBucket(*own, totals[at].of(self.segment.pk) if at in totals else {}) for at, own in bounds.items()]

    def chart(self, measure: PageMetric, alerts: list[dict[str, Any]] | None = None, *, small: bool = False) -> Chart:
        """Draw one metric over the steps. A small chart has no marks."""
        stem = self.view.url("/turns", since=None, until=None, **measure.behind, **self.segment.record)
        stem += "&" if "?" in stem else "?"
        points = []
        for step in self.steps:
            reading, href = measure.read(step.columns), f"{stem}since={iso(step.since)}&until={iso(step.until)}"
            points.append(Point(step.since, step.until, reading, measure.describe(reading), href))
        stretches = [period_of(alert) for alert in alerts or ()]
        return draw(points, measure.show, [] if small else self.marks, stretches, small=small)


def period_of(alert: dict[str, Any]) -> Scope:
    """Return the time during which an alert's fault lasted."""
    projects = Projects.named(alert["project"])
    start = parse_scope(projects, 0, alert["since"], None).since
    return Scope(projects, start, parse_scope(projects, 0, None, alert["resolved_at"]).until)
