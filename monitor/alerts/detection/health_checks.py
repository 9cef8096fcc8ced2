"""Raises the alerts about the present moment: traffic has stopped, or a judge gives errors or falls behind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log

from monitor.alerts.detection.baseline import MONTH
from monitor.alerts.detection.cusum import log_likelihood_ratio
from monitor.alerts.detection.incident import EXAMPLES
from monitor.alerts.detection.measures import DetectionPlan
from monitor.core.clock import DAY, FOREVER, HOUR, MINUTE, hour_of
from monitor.metrics import rollups
from monitor.metrics.rates import figures_of
from monitor.store import Connection, detector_input
from monitor.store.alerts import Alert, alert_id
from monitor.store.segments import Segment

FRESH = 15 * MINUTE
ARRIVALS_KEPT, ARRIVALS_TO_BE_LIVE = 10, 3
SHORTEST_SILENCE = 10 * MINUTE
DAYS_COMPARED = 7
TURNS_PER_BURST = 4
"""Turns come in bursts, so a silence is only as unlikely as the number of bursts that it lacks."""
BEARABLE_ERRORS, ENOUGH_VERDICTS = 0.1, 50
LOOK_BACK = 6 * HOUR
LATE, FEWEST_LATE = 30 * MINUTE, 10


@dataclass(frozen=True, slots=True)
class StreamHealthCheck:
    """Checks one stream at one moment. Each check yields the alerts that it raises, updates or resolves."""

    db: Connection
    stream: Segment
    plan: DetectionPlan
    now: int
    firing: dict[str, Alert]
    """By measure."""

    def arrivals(self, known: list[int]) -> list[int]:
        """Return when live turns were seen to arrive: the first such time and the last few. An import adds none."""
        newest = self._newest()
        is_fresh = newest is not None and newest > max([self.now - FRESH, *known[-1:]])
        return [*known[:1], *known[1:][-ARRIVALS_KEPT:], newest] if newest and is_fresh else known

    def traffic(self, arrivals: list[int]) -> Iterator[Alert]:
        """Check whether live traffic has stopped at an hour that was busy on each earlier day."""
        newest = self._newest()
        if alert := self.firing.get("traffic"):
            yield self._resolved(alert) if newest and newest > alert.since else replace(alert, last_seen=self.now)
        elif len(arrivals) >= ARRIVALS_TO_BE_LIVE and newest is not None and newest - arrivals[-1] < HOUR:
            silence = self.now - newest
            # Data that comes in batches is silent between them.
            rhythm = sorted(later - earlier for earlier, later in pairwise(arrivals))[(len(arrivals) - 2) // 2]
            needed = TURNS_PER_BURST * log(MONTH / SHORTEST_SILENCE / self.plan.health_budget)
            if silence >= max(SHORTEST_SILENCE, 3 * rhythm) and (usual := self._fewest_turns(newest)) >= needed:
                yield self._alert("traffic_stopped", "traffic", None, newest, baseline=usual, observed=0, n=0)

    def errors(self) -> Iterator[Alert]:
        """Check whether too many of a judge's latest verdicts are errors."""
        since = hour_of(self.now) - LOOK_BACK
        hours = list(rollups.hourly(self.db, self.stream.pk, since, hour_of(self.now) + HOUR))
        columns = [(hour, totals.of(self.stream.pk)) for hour, totals in reversed(hours)]
        for series in self.plan.judges:
            measure, n, errors = f"errors:{series.pk}", 0, 0
            for since, of_hour in columns:  # noqa: B007 - the last hour reached starts the window
                figures = figures_of(of_hour, series.pk)
                n, errors = n + figures["n"] + figures["errors"], errors + figures["errors"]
                if n >= ENOUGH_VERDICTS:
                    break
            alert = self.firing.get(measure)
            if alert and errors <= n * BEARABLE_ERRORS:
                if n:
                    yield self._resolved(alert)
            elif alert or log_likelihood_ratio(n, errors, n * BEARABLE_ERRORS) > log(
                MONTH / HOUR / self.plan.health_budget
            ):
                erred = detector_input.with_status(self.db, self.stream.pk, since, FOREVER, series.pk, "error")
                if erred:
                    found = self._alert("judge_errors", measure, series.pk, erred[0][0], BEARABLE_ERRORS, errors / n, n)
                    yield replace(found, examples=[id_ for _, id_ in erred[-EXAMPLES:]])

    def delays(self, arrivals: list[int]) -> Iterator[Alert]:
        """Check whether turns have waited too long for a verdict. Imported turns do not count."""
        for series in (series for series in self.plan.judges if series.sampled):
            measure = f"behind:{series.pk}"
            alert = self.firing.get(measure)
            since = max(self.now - LOOK_BACK, arrivals[0] if arrivals else FOREVER)
            late = detector_input.with_status(self.db, self.stream.pk, since, self.now - LATE, series.pk, "pending")
            if len(late) >= (1 if alert else FEWEST_LATE):
                yield self._alert("judge_behind", measure, series.pk, late[0][0], None, len(late), len(late))
            elif alert:
                yield self._resolved(alert)

    def _newest(self) -> int | None:
        return detector_input.nth_time(self.db, self.stream.pk, -FOREVER, self.now, 1, last=True)

    def _fewest_turns(self, since: int) -> int:
        """Return the lowest number of turns that any earlier day had between the times of day of `since` and now.

        Comparing the same hours keeps quiet nights and weekends from looking like faults.
        """
        first = (self.now - since) // DAY + 1
        shifts = [days * DAY for days in range(first, first + DAYS_COMPARED)]
        shifts = [shift for shift in shifts if since - shift >= self.stream.first_time]
        counts = (detector_input.count_turns(self.db, self.stream.pk, since - s, self.now - s, 10_000) for s in shifts)
        return min(counts, default=0)

    def _alert(
        self, kind: str, measure: str, series: int | None, since: int, baseline: float | None, observed: float, n: int
    ) -> Alert:
        if alert := self.firing.get(measure):
            return replace(alert, last_seen=self.now, observed=observed, n=n)
        id_ = alert_id(self.stream.pk, measure, self.now)
        return Alert(id_, self.stream.pk, kind, measure, series, since, self.now, self.now, baseline, observed, n)

    def _resolved(self, alert: Alert) -> Alert:
        return replace(alert, resolved_at=self.now, resolution="recovered")
