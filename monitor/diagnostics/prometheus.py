"""Rates and the monitor's own state, for Prometheus. All come from the store, so every process shows the same."""

from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.alerts.notification.outbox import channel_health
from monitor.config.alerts import KINDS
from monitor.core.clock import FOREVER, HOUR, SECOND
from monitor.core.projects import ALL_PROJECTS
from monitor.diagnostics.status import status
from monitor.metrics import rollups
from monitor.metrics.rates import figures_of
from monitor.metrics.traffic import signal_rates
from monitor.runtime.context import Monitor
from monitor.store import alerts, detector_input, segments, verdicts

PLACE = ("project", "environment")
JUDGE = (*PLACE, "judge", "version")
STATUSES = {"decided": "n", "error": "errors", "skipped": "skipped", "pending": "pending"}

Samples = Iterable[tuple[Sequence[str], float | None]]


def exposition(monitor: Monitor) -> bytes:
    return generate_latest(_Collector(monitor))


class _Collector(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        yield from _quality(self._monitor)
        yield from _workings(self._monitor)


def _quality(monitor: Monitor) -> Iterator[Metric]:
    now, judged, signals, newest, firing = monitor.now(), [], [], [], []
    with monitor.store.read() as db:
        all_series, counts = verdicts.all_series(db).values(), alerts.count_firing(db, ALL_PROJECTS)
        for stream in (segment for segment in segments.read(db, ALL_PROJECTS).values() if not segment.dimension):
            place = (stream.project, stream.environment)
            columns = rollups.between(db, stream.pk, now - HOUR, now + 1).of(stream.pk)
            for series in all_series:
                figures = figures_of(columns, series.pk)
                if any(figures[name] for name in STATUSES.values()):
                    judged.append(((*place, series.judge, series.version), figures))
            signals += [((*place, name), figures["rate"]) for name, figures in signal_rates(columns).items()]
            if time := detector_input.nth_time(db, stream.pk, -FOREVER, now, 1, last=True):
                newest.append((place, time / SECOND))
            firing += [((*place, kind), counts.get((stream.pk, kind), 0)) for kind in KINDS]

    for name, field, about in (
        ("pass_rate", "pass_rate", "The weighted pass rate of the last hour's turns."),
        ("pass_rate_low", "low", "The lower end of the pass rate's 95% interval."),
        ("pass_rate_high", "high", "The upper end of the pass rate's 95% interval."),
    ):
        yield _gauge(name, about, JUDGE, ((labels, figures[field]) for labels, figures in judged))
    by_status = [((*labels, name), figures[field]) for labels, figures in judged for name, field in STATUSES.items()]
    yield _gauge("verdicts", "Verdicts on the last hour's turns.", (*JUDGE, "status"), by_status)
    yield _gauge("signal_rate", "The share of the last hour's turns with a signal.", (*PLACE, "signal"), signals)
    yield _gauge("last_turn_timestamp_seconds", "The time of the newest turn.", PLACE, newest)
    yield _gauge("alerts_firing", "Alerts that are firing.", (*PLACE, "kind"), firing)


def _workings(monitor: Monitor) -> Iterator[Metric]:
    current = status(monitor)
    backlog = (([stage], count) for stage, count in current["backlog_by_stage"].items())
    yield _gauge("backlog", "Work that is due.", ["stage"], backlog)
    waiting = (([channel["name"]], channel["waiting"]) for channel in channel_health(monitor))
    yield _gauge("notices_waiting", "Notices not yet delivered.", ["channel"], waiting)
    for name in ("spans", "turns"):
        yield CounterMetricFamily(f"turnwatch_{name}", f"The {name} stored.", current[name])
    for name, about, totals in (
        ("events", "The other counts of the status.", current["counts"]),
        ("problems", "What was dropped, skipped or refused.", {p["name"]: p["count"] for p in current["problems"]}),
    ):
        family = CounterMetricFamily(f"turnwatch_{name}", about, labels=["name"])
        for label, total in totals.items():
            family.add_metric([label], total)
        yield family


def _gauge(name: str, about: str, labels: Sequence[str], samples: Samples) -> Metric:
    family = GaugeMetricFamily(f"turnwatch_{name}", about, labels=labels)
    for values, value in samples:
        if value is not None:
            family.add_metric(values, value)
    return family
