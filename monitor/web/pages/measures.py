"""The things that pages chart and compare, each read from a segment's totals with the report's own arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import hypot
from typing import Any

from monitor.metrics import traffic
from monitor.metrics.rates import figures_of, values_of
from monitor.metrics.traffic import Columns
from monitor.store.verdicts import Series
from monitor.web.pages.formats import dollars, duration, number, percent, words


@dataclass(frozen=True, slots=True)
class MetricValue:
    value: float
    n: int
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Gap:
    """A difference between two rates, with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0


def gap_between(before: MetricValue | None, after: MetricValue | None) -> Gap | None:
    """Newcombe's interval, which is made of the two Wilson intervals and so inherits their weights and sessions."""
    if not before or not after or before.low is None or before.high is None or after.low is None or after.high is None:
        return None
    value = after.value - before.value
    below = hypot(after.value - after.low, before.high - before.value)
    return Gap(value, value - below, value + hypot(after.high - after.value, before.value - before.low))


@dataclass(frozen=True, slots=True)
class PageMetric:
    name: str
    read: Callable[[Columns], MetricValue | None]
    """None where there is no data."""
    behind: Mapping[str, str] = field(default_factory=dict)
    """The filters that list the turns behind the number."""
    more_is_better: bool = False
    show: Callable[[float], str] = percent

    def describe(self, reading: MetricValue | None) -> str:
        if reading is None:
            return "No data"
        if reading.low is None or reading.high is None:
            return f"{self.name}: {self.show(reading.value)}"
        interval = f"{self.show(reading.low)} to {self.show(reading.high)}"
        return f"{self.show(reading.value)} ({interval}), from {number(reading.n)}"


def _share(record: Mapping[str, Any] | None, key: str = "rate") -> MetricValue | None:
    return MetricValue(record[key], record["n"], record["low"], record["high"]) if record and record["n"] else None


def _plain(record: Mapping[str, Any] | None, key: str, scale: float = 1) -> MetricValue | None:
    return MetricValue(record[key] * scale, record["n"]) if record and record["n"] else None


def pass_rate(series: Series) -> PageMetric:
    behind = {"judge": series.judge, "version": series.version, "verdict": "fail"}
    return PageMetric(series.judge, lambda columns: _share(figures_of(columns, series.pk), "pass_rate"), behind, True)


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
    return PageMetric(words(name).capitalize(), lambda c: _share(traffic.signal_rates(c)[name]), {"signal": name})


def latency(rank: str) -> PageMetric:
    return PageMetric(f"Latency, {rank}", lambda columns: _plain(traffic.latency_of(columns), rank), show=duration)


def _volume(columns: Columns) -> MetricValue | None:
    return MetricValue(columns["turns"], round(columns["turns"])) if columns else None


VOLUME = PageMetric("Turns", _volume, show=number)
COST = PageMetric("Cost", lambda columns: _plain(traffic.cost_of(columns), "usd"), show=dollars)
COST_PER_TURN = PageMetric(
    "Cost per turn", lambda columns: _plain(traffic.cost_of(columns), "usd_per_turn"), show=dollars
)
OUTCOMES = (
    PageMetric("Thumbs up", lambda c: _share(traffic.feedback_of(c)["thumbs_up"]), {"outcome": "thumbs_up"}, True),
    PageMetric("Answers copied", lambda c: _share(traffic.feedback_of(c)["copied"]), {"outcome": "copied"}, True),
    PageMetric(
        "Sessions resolved", lambda c: _share(traffic.outcomes_of(c)["resolved"]), {"outcome": "resolved"}, True
    ),
    PageMetric(
        "Median time to resolve",
        lambda columns: _plain(traffic.outcomes_of(columns)["resolution_seconds"], "p50", scale=1000),
        {"outcome": "resolved"},
        show=duration,
    ),
    PageMetric(
        "Sessions converted", lambda c: _share(traffic.outcomes_of(c)["converted"]), {"outcome": "converted"}, True
    ),
)
