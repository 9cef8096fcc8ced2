"""Rates and the monitor's own state, for Prometheus. All come from the store, so every process shows the same."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.alerts.notification.outbox import channel_health
from monitor.config.alerts import KINDS
from monitor.core.clock import FOREVER, HOUR, SECOND
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.diagnostics.status import CONDITIONS, status
from monitor.metrics import rollups
from monitor.metrics.rates import figures_of
from monitor.metrics.traffic import signal_rates
from monitor.runtime.context import Monitor
from monitor.runtime.timings import BOUNDS, save_timings
from monitor.store import alerts, counters, detector_input, job_timings, segments, verdicts
from monitor.store.counters import REMOVED

PLACE = ("project", "environment")
JUDGE = (*PLACE, "judge", "version")
STATUSES = {"decided": "n", "error": "errors", "skipped": "skipped", "pending": "pending"}

Samples = Iterable[tuple[Sequence[str], float | None]]


def exposition(monitor: Monitor, projects: Projects) -> bytes:
    """Return the metrics in Prometheus's text format. Turnwatch's own are given only to a reader of all projects."""
    return generate_latest(_Collector(monitor, projects))


class _Collector(Collector):
    def __init__(self, monitor: Monitor, projects: Projects) -> None:
        self._monitor, self._projects = monitor, projects

    def collect(self) -> Iterator[Metric]:
        yield from _quality(self._monitor, self._projects)
        if self._projects == ALL_PROJECTS:
            current = status(self._monitor, ALL_PROJECTS)
            yield from _totals(self._monitor, current)
            yield from _health(self._monitor, current)
            yield from _job_histograms(self._monitor, save_first=not current["store"]["fault"])


def _quality(monitor: Monitor, projects: Projects) -> Iterator[Metric]:
    now, judged, signals, newest, firing = monitor.now(), [], [], [], []
    with monitor.store.read() as db:
        all_series, counts = verdicts.all_series(db).values(), alerts.count_firing(db, projects)
        for stream in segments.streams(db, projects):
            place = (stream.project, stream.environment)
            columns = rollups.between(db, stream.pk, now - HOUR, now + 1).of(stream.pk)
            for series in all_series:
                figures = figures_of(columns, series.pk)
                if any(figures[name] for name in STATUSES.values()):
                    judged.append(((*place, series.judge, series.version), figures))
            signals += [((*place, name), figures["rate"]) for name, figures in signal_rates(columns).items()]
            if time := detector_input.nth_time(db, stream.pk, -FOREVER, now, 1, last=True):
                newest.append((place, time / SECOND))
            firing += [((*place, kind), counts.get((stream.pk, kind), 0)) for kind in KINDS if kind != "monitor"]
    firing.append((("", "", "monitor"), counts.get((alerts.NO_STREAM, "monitor"), 0)))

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


def _totals(monitor: Monitor, current: dict[str, Any]) -> Iterator[Metric]:
    with monitor.store.read() as db:
        totals = {name: counter.total for name, counter in counters.read(db).items()}
    for name in ("spans", "turns"):
        stored, removed = totals.get(name, 0), totals.get(REMOVED + name, 0)
        yield CounterMetricFamily(f"turnwatch_{name}", f"The {name} ever stored, erased ones too.", stored + removed)
        yield _gauge(f"{name}_stored", f"The {name} in the store.", (), [((), stored)])
    problems = {p["name"]: p["count"] for p in current["problems"] if p["name"] not in CONDITIONS}
    for name, about, counts in (
        ("events", "The other counts of the status.", current["counts"]),
        ("problems", "What was dropped, skipped or refused.", problems),
    ):
        family = CounterMetricFamily(f"turnwatch_{name}", about, labels=["name"])
        for label, total in counts.items():
            family.add_metric([label], total)
        yield family


def _health(monitor: Monitor, current: dict[str, Any]) -> Iterator[Metric]:
    backlog = (([stage], count) for stage, count in current["backlog_by_stage"].items())
    yield _gauge("backlog", "Work that is due.", ["stage"], backlog)
    waiting = (([channel["name"]], channel["waiting"]) for channel in channel_health(monitor, ALL_PROJECTS))
    yield _gauge("notices_waiting", "Notices not yet delivered.", ["channel"], waiting)
    yield _gauge("store_ready", "1 if the store takes writes and is whole.", (), [((), not current["store"]["fault"])])
    jobs = [([job["name"]], job) for job in current["jobs"]]
    yield _gauge("job_stuck", "1 if a job finishes nothing.", ["stage"], ((n, j["state"] == "stuck") for n, j in jobs))
    waits = ((name, job["lag_seconds"]) for name, job in jobs)
    yield _gauge("job_oldest_work_seconds", "How long a job's oldest work has waited.", ["stage"], waits)
    set_aside = ((name, job["set_aside"]) for name, job in jobs)
    yield _gauge("work_set_aside", "Work that kept failing, and waits for a retry.", ["stage"], set_aside)
    outdated = sum(bool(process["differs_in"]) for process in (current["configuration"] or {}).get("processes", ()))
    yield _gauge("outdated_processes", "Live processes whose configuration is not in force.", (), [((), outdated)])
    if kafka := current["kafka"]:
        yield _gauge("kafka_consuming", "1 while Kafka is being read.", (), [((), kafka["state"] == "consuming")])
        lags = (([row["topic"], str(row["partition"])], row["lag"]) for row in kafka["partitions"])
        yield _gauge("kafka_lag", "Records not yet stored.", ["topic", "partition"], lags)


def _job_histograms(monitor: Monitor, *, save_first: bool) -> Iterator[Metric]:
    if save_first:
        save_timings(monitor)
    with monitor.store.read() as db:
        stored = job_timings.read(db)
    for measure, about in (
        (job_timings.DURATION, "How long a job's batches took."),
        (job_timings.LAG, "How long a job's batches waited to start, once due."),
    ):
        # Prometheus keeps the label `job` for the name of the scrape.
        family = HistogramMetricFamily(f"turnwatch_job_{measure}_seconds", about, labels=["stage"])
        for job, group in groupby((bucket for bucket in stored if bucket.measure == measure), attrgetter("job")):
            buckets = list(group)
            cumulative = [
                (
                    "+Inf" if bound == FOREVER else str(bound / SECOND),
                    sum(bucket.batches for bucket in buckets if bucket.upper_bound <= bound),
                )
                for bound in BOUNDS
            ]
            family.add_metric([job], cumulative, sum(bucket.total for bucket in buckets) / SECOND)
        yield family


def _gauge(name: str, about: str, labels: Sequence[str], samples: Samples) -> Metric:
    family = GaugeMetricFamily(f"turnwatch_{name}", about, labels=labels)
    for values, value in samples:
        if value is not None:
            family.add_metric(values, value)
    return family
