"""The Overview page, which says whether quality is all right and, if not, where and since when."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from monitor.alerts.coverage import alert_coverage
from monitor.core.clock import DAY, hour_of
from monitor.evaluation.sampling.budget import costs
from monitor.metrics import rollups, traffic
from monitor.metrics.corrected_rates import Corrector
from monitor.metrics.period_change import PeriodChange
from monitor.metrics.rates import figures_of
from monitor.metrics.standardisation import RateDifference
from monitor.metrics.totals import Totals, add_up
from monitor.metrics.traffic import Columns
from monitor.signals import SIGNALS
from monitor.store import Connection, labels, verdicts
from monitor.store.segments import Segment
from monitor.store.verdicts import Series
from monitor.web.access.rules import needs
from monitor.web.pages import failures, measures, status
from monitor.web.pages.charts import Chart
from monitor.web.pages.judge_titles import JudgeTitles
from monitor.web.pages.judges import current_series
from monitor.web.pages.measures import MetricValue, PageMetric
from monitor.web.pages.timeline import Timeline
from monitor.web.pages.view import ALL_TIME, TheView, View, page_router

router = page_router()
WORST_SEGMENTS = 6
SMALLEST_SHORTFALL = 0.01


@dataclass(frozen=True, slots=True)
class Tile:
    measure: PageMetric
    reading: MetricValue | None
    change: RateDifference | None
    chart: Chart


@dataclass(frozen=True, slots=True)
class SegmentRow:
    segment: Segment
    turns: float
    cells: list[tuple[PageMetric, MetricValue | None, bool]]
    """Each measure's reading, and whether that is clearly worse than the stream's."""
    shortfall: float


@router.get("/")
@needs("viewer")
def overview(view: TheView, by: str | None = None) -> Response:
    if not view.stream:
        return status.welcome(view)
    has_model_judge = any(series.sampled for series in current_series(view))
    with view.monitor.store.read() as db:
        shown = overview_of(db, view, view.stream, by)
    return view.render(
        "overview",
        titles=JudgeTitles(view.monitor),
        has_model_judge=has_model_judge,
        coverage=alert_coverage(view.monitor, view.scope),
        top_modes=failures.top_modes(view),
        **shown,
    )


def overview_of(db: Connection, view: View, stream: Segment, by: str | None) -> dict[str, Any]:
    """Return what the Overview shows of one stream, for its template."""
    timeline = Timeline(db, view, stream)
    change = PeriodChange(stream, view.own_segments(), _period_before(db, view, stream), timeline.totals)
    columns, corrector = timeline.columns, Corrector(db, stream.pk, view.scope, timeline.hours)

    def tile(measure: PageMetric, alerts: list[dict[str, Any]] | None = None) -> Tile:
        reading, chart = measure.read(columns), timeline.chart(measure, alerts, small=alerts is None)
        return Tile(measure, reading, change.of(measure.sums) if measure.sums and reading else None, chart)

    judges = [
        {
            "series": series,
            "tile": tile(measures.pass_rate(series), view.alerts_about(series.judge)),
            "figures": figures_of(columns, series.pk),
            "correction": corrector.of(series, stream.pk, columns),
        }
        for series in active_series(db, columns)
    ]
    signals = [measures.signal_rate(name) for name in SIGNALS]
    rows = _segment_rows(view, timeline, [measures.pass_rate(series) for series in active_series(db, columns)])
    given = [label for head, label in labels.settled_between(db, view.scope) if head.stream == stream.pk]
    return {
        "judges": judges,
        "mix_shifted": change.mix_shifted,
        "signals": [tile(measure) for measure in signals],
        "outcomes": [tile(measure) for measure in measures.outcome_metrics([columns]) if measure.read(columns)],
        "volume": tile(measures.VOLUME),
        "latency": tile(measures.latency("p95")),
        "cost": tile(measures.COST),
        "traffic": traffic.traffic_of(columns),
        "judging": costs(db, view.scope.since, view.scope.until),
        "dimensions": list(dict.fromkeys(row.segment.dimension for row in rows)),
        "by": by,
        "rows": _worst_first([row for row in rows if by in (None, row.segment.dimension)])[
            : None if by else WORST_SEGMENTS
        ],
        "labelled": len({label.turn for label in given}),
        "failed_by_people": len({label.turn for label in given if label.label == "fail"}),
    }


def active_series(db: Connection, columns: Columns) -> list[Series]:
    """Return the series with any verdict in the period: model judges first, then by how often they fail."""

    def rank(series: Series) -> tuple[bool, bool, int]:
        return not series.sampled, figures_of(columns, series.pk)["pass_rate"] in (None, 1), series.pk

    judged = {name.split(":")[1] for name in columns if name.startswith("judge:")}
    return sorted((series for series in verdicts.all_series(db).values() if str(series.pk) in judged), key=rank)


def _period_before(db: Connection, view: View, stream: Segment) -> Totals:
    if view.since == ALL_TIME:
        return add_up([])
    since, length = view.scope.since, view.end - view.scope.since
    # Whole hours are read from rollups, and over days the difference does not show.
    start, end = (hour_of(since - length), hour_of(since)) if length >= DAY else (since - length, since)
    return rollups.between(db, stream.pk, start, end)


def _segment_rows(view: View, timeline: Timeline, rates: list[PageMetric]) -> list[SegmentRow]:
    overall, rows = [measure.read(timeline.columns) for measure in rates], []
    for segment in view.own_segments():
        if columns := timeline.totals.of(segment.pk):
            readings = [measure.read(columns) for measure in rates]
            # From the top of the interval, so that a thin segment does not lead by chance.
            gaps = [
                whole.value - own.high if whole and own and own.high is not None else -1
                for whole, own in zip(overall, readings, strict=True)
            ]
            cells = [(m, r, gap >= SMALLEST_SHORTFALL) for m, r, gap in zip(rates, readings, gaps, strict=True)]
            rows.append(SegmentRow(segment, columns["turns"], cells, max(gaps, default=0)))
    return rows


def _worst_first(rows: list[SegmentRow]) -> list[SegmentRow]:
    return sorted(rows, key=lambda row: (-max(0, row.shortfall), -row.turns))
