"""The things that pages chart and compare, each read from a segment's totals with the report's own arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from judges.rates import Rate
from monitor.metrics import standardisation, traffic
from monitor.metrics.rates import figures_of, values_of
from monitor.metrics.standardisation import OUTCOME_SUMS, RateDifference, RateSums, newcombe_difference
from monitor.metrics.traffic import Columns
from monitor.store.verdicts import Series
from monitor.web.pages.formats import counted, dollars, duration, number, percent, words


@dataclass(frozen=True, slots=True)
class MetricValue:
    value: float
    n: int
    low: float | None = None
    high: float | None = None


def raw_difference(before: MetricValue | None, after: MetricValue | None) -> RateDifference | None:
    """Return the plain difference of two values, or None unless both have intervals."""
    rates = [Rate(v.value, v.low, v.high) for v in (before, after) if v and v.low is not None and v.high is not None]
    return newcombe_difference(*rates) if len(rates) == 2 else None


@dataclass(frozen=True, slots=True)
class PageMetric:
    name: str
    read: Callable[[Columns], MetricValue | None]
    """None where there is no data."""
    behind: Mapping[str, str] = field(default_factory=dict)
    """The filters that list the turns behind the number."""
    more_is_better: bool = False
    show: Callable[[float], str] = percent
    sums: RateSums | None = None
    """Set for a rate, which can be compared like for like."""
    counts: str = "turn"
    """What a reading's `n` counts, in the singular."""

    def describe(self, reading: MetricValue | None) -> str:
        if reading is None:
            return "No data"
        if reading.low is None or reading.high is None:
            return f"{self.name}: {self.show(reading.value)}"
        interval = f"{self.show(reading.low)} to {self.show(reading.high)}"
        return f"{self.show(reading.value)} of {counted(reading.n, self.counts)}, likely {interval}"


def _share(record: Mapping[str, Any] | None, key: str = "rate") -> MetricValue | None:
    return MetricValue(record[key], record["n"], record["low"], record["high"]) if record and record["n"] else None


def _plain(record: Mapping[str, Any] | None, key: str, scale: float = 1) -> MetricValue | None:
    return MetricValue(record[key] * scale, record["n"]) if record and record["n"] else None


def pass_rate(series: Series) -> PageMetric:
    behind = {"judge": series.judge, "version": series.version, "verdict": "fail"}
    return PageMetric(
        series.title,
        lambda columns: _share(figures_of(columns, series.pk), "pass_rate"),
        behind,
        True,
        sums=standardisation.judge_sums(series.pk),
    )


def mean_score(series: Series) -> PageMetric:
    """Return the metric of a judge's weighted mean score. For a judge of documents, that is the share that passed."""

    def read(columns: Columns) -> MetricValue | None:
        own, n = values_of(columns, series), figures_of(columns, series.pk)["n"]
        return None if own["mean"] is None else MetricValue(own["mean"], n, own["mean_low"], own["mean_high"])

    behind = {"judge": series.judge, "version": series.version}
    if series.definition.get("scope") == "document" and not series.definition.get("scale"):
        return PageMetric("Documents that passed", read, behind, True)
    return PageMetric("Mean score", read, behind, True, show="{:,.2f}".format)


def verdict_count(series: Series, status: str) -> PageMetric:
    """Of the verdicts that are `error`, `skipped` or `pending`."""

    def read(columns: Columns) -> MetricValue | None:
        count = round(columns.get(f"judge:{series.pk}:{status}", 0))
        return MetricValue(count, count) if columns else None

    behind = {"judge": series.judge, "version": series.version, "verdict": status}
    return PageMetric(f"Verdicts with the status {status}", read, behind, show=number)


def signal_rate(name: str) -> PageMetric:
    return PageMetric(
        words(name).capitalize(),
        lambda c: _share(traffic.signal_rates(c)[name]),
        {"signal": name},
        sums=standardisation.signal_sums(name),
    )


def feedback_score(name: str) -> PageMetric:
    """Return the metric of the mean of a numeric feedback, such as a rating."""

    def read(columns: Columns) -> MetricValue | None:
        return _plain(traffic.feedback_of(columns)["scores"].get(name), "mean")

    return PageMetric(f"Mean {name}", read, {"outcome": f"score:{name}"}, True, show="{:,.2f}".format)


def feedback_rate(title: str, name: str, counts: str) -> PageMetric:
    """Return the metric of the share of thumbs that point up, or of answers that were copied."""
    return PageMetric(
        title,
        lambda c: _share(traffic.feedback_of(c)[name]),
        {"outcome": name},
        True,
        sums=OUTCOME_SUMS[name],
        counts=counts,
    )


def session_outcome(name: str, totals: Sequence[Columns]) -> PageMetric:
    """Return the metric of the share of sessions that were `resolved` or `converted`.

    `totals` are all that the page shows, so that each of its figures is a share of the same thing.
    """
    only_reported = traffic.reports_no(name, totals)

    def read(columns: Columns) -> MetricValue | None:
        record = traffic.outcomes_of(columns)[name]
        return _share(record["among_reported"] if record and only_reported else record)

    return PageMetric(
        f"Sessions {name}" if only_reported else f"Sessions reported as {name}",
        read,
        {"outcome": name},
        True,
        sums=standardisation.outcome_sums(name, totals),
        counts="reported session" if only_reported else "session",
    )


def outcome_metrics(totals: Sequence[Columns]) -> list[PageMetric]:
    """Return the metrics of the good signs that an application can report. `totals` are as for `session_outcome`."""
    return [
        feedback_rate("Thumbs up", "thumbs_up", "vote"),
        feedback_rate("Answers copied", "copied", "turn"),
        session_outcome("resolved", totals),
        TIME_TO_RESOLVE,
        session_outcome("converted", totals),
    ]


def latency(rank: str) -> PageMetric:
    """Return the metric of a percentile of latency, such as `p95`."""
    name = "Median latency" if rank == "p50" else f"Latency, slowest {100 - int(rank[1:])}%"
    return PageMetric(name, lambda columns: _plain(traffic.latency_of(columns), rank), show=duration)


def _volume(columns: Columns) -> MetricValue | None:
    return MetricValue(columns["turns"], round(columns["turns"])) if columns else None


VOLUME = PageMetric("Turns", _volume, show=number)
COST = PageMetric("Cost", lambda columns: _plain(traffic.cost_of(columns), "usd"), show=dollars)
COST_PER_TURN = PageMetric(
    "Cost per turn", lambda columns: _plain(traffic.cost_of(columns), "usd_per_turn"), show=dollars
)
TIME_TO_RESOLVE = PageMetric(
    "Median time to resolve",
    lambda columns: _plain(traffic.outcomes_of(columns)["resolution_seconds"], "p50", scale=1000),
    {"outcome": "resolved"},
    show=duration,
    counts="session",
)
