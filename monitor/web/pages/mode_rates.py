"""A failure mode's share of turns, as its own page and its alerts' pages show it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from monitor.core.clock import DAY, FOREVER, HOUR, iso
from monitor.core.dimensions import DEPLOYED
from monitor.failures.figures import ModeRate, PeriodFigures
from monitor.failures.records import FailureModeRecord
from monitor.store import Connection, failure_counts, failure_modes
from monitor.store.failure_modes import FailureMode
from monitor.store.scope import Scope
from monitor.web.pages.charts import Chart, Mark, Point, draw
from monitor.web.pages.formats import counted, percent
from monitor.web.pages.measures import MetricValue
from monitor.web.pages.view import View

STEPS = (HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)
MOST_STEPS = 36
FEWEST_FOR_AN_ONSET, MOST_ONSETS = 5, 10
"""A mode with fewer turns has no telling rate since it began. Each such rate is a further read, so a page has few."""
LATE_ONSET = 0.2
"""A mode began late if this much of the period had passed."""


@dataclass(frozen=True, slots=True)
class ShareSinceOnset:
    """A mode's share of the turns since it first appeared, or came back."""

    since: int
    share: MetricValue


def mode_chart(
    db: Connection,
    view: View,
    figures: PeriodFigures,
    mode: FailureMode,
    start: int,
    end: int,
    alerts: Sequence[Scope] = (),
) -> Chart:
    """Draw the mode's share of turns from `start` to `end`. Each step links to the mode's page for that time."""
    start, end = max(start, figures.since), max(end, figures.since + 1)
    size = next((size for size in STEPS if (end - start) / size <= MOST_STEPS), STEPS[-1])
    cuts = range(start - start % size, end + size, size)
    rates, points = figures.rates(mode.project, mode.pk, _series_of(db, mode), cuts), []
    for (since, until), reading in zip(pairwise(cuts), map(_reading, rates), strict=True):
        since, until, text = max(since, start), min(until, end), "No turn was checked"
        if reading:
            likely = f"likely {percent(reading.low)} to {percent(reading.high)}"
            text = f"{percent(reading.value)} of {counted(reading.n, 'turn')}, {likely}"
        href = view.link("failures", mode.id, since=iso(since), until=iso(until))
        points.append(Point(since, until, reading, text, href))
    assert view.stream
    deployed = (s for s in view.own_segments() if s.dimension in DEPLOYED)
    marks = [Mark(s.first_time, s.dimension, s.value) for s in deployed if s.first_time > view.stream.first_time + HOUR]
    marks += [Mark(mode.fix_shipped, "change", "fix shipped")] if mode.fix_shipped else []
    return draw(points, percent, marks, alerts, small=False)


def mode_share(db: Connection, figures: PeriodFigures, mode: FailureMode) -> MetricValue | None:
    """Return the mode's share of turns over the whole period of `figures`, or None if no turn was checked."""
    return _reading(figures.rates(mode.project, mode.pk, _series_of(db, mode), (-FOREVER, FOREVER))[0])


def shares_since_onset(db: Connection, view: View, records: Sequence[FailureModeRecord]) -> dict[str, ShareSinceOnset]:
    """Return, by id, the share since they began of the unfixed modes that the whole period's rate understates."""
    assert view.stream
    late = view.start + LATE_ONSET * (min(view.end, view.stream.last_time) - view.start)
    wanted = {r.id: r for r in records if r.state in ("open", "back") and r.count >= FEWEST_FOR_AN_ONSET}
    modes = [mode for id_ in wanted if (mode := failure_modes.find(db, id_, view.projects))]
    spans = failure_counts.spans(db, [mode.pk for mode in modes])
    onsets = [(mode, mode.state_since or spans[mode.pk].first_time) for mode in modes if mode.pk in spans]
    found = {}
    for mode, since in [(mode, since) for mode, since in onsets if late < since < view.end][:MOST_ONSETS]:
        share = mode_share(db, PeriodFigures(db, view.monitor.key, replace(view.scope, since=since)), mode)
        if share and share.value > (wanted[mode.id].high or 0):
            found[mode.id] = ShareSinceOnset(since, share)
    return found


def _series_of(db: Connection, mode: FailureMode) -> Collection[int]:
    span = failure_counts.spans(db, [mode.pk]).get(mode.pk)
    return span.series if span else ()


def _reading(own: ModeRate) -> MetricValue | None:
    return MetricValue(own.rate.value, own.n, own.rate.low, own.rate.high) if own.rate else None
