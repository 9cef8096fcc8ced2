"""What is watched, and each one's share of the budget of false alarms."""

from dataclasses import dataclass, replace

from judges.version import version_of
from monitor.alerts.detection.expected_rates import Policy
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.signals import SIGNALS
from monitor.store import Connection, segments, verdicts
from monitor.store.verdicts import Series

JUDGES_SHARE, TRAFFIC_SHARE, HEALTH_SHARE = 0.6, 0.3, 0.1
MIN_CHANGE_IN_AMOUNTS = 0.2
"""Latency drifts with the provider's load all day. A fifth of turns must become slow, or dear, to matter."""
FORMAT = 1
"""Raise it when the detector's state or arithmetic changes: checkpoints are then made again."""


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    """A judge's series pk, `floor:<pk>`, `signal:<name>`, `latency` or `cost`."""
    kind: str
    policy: Policy
    series: Series | None = None

    @property
    def settings(self) -> str:
        return version_of(FORMAT, self.name, self.policy)


@dataclass(frozen=True, slots=True)
class DetectionPlan:
    judges: list[Series]
    measures: dict[str, Measure]
    health_budget: float
    """False alarms a month for each check of one stream's health."""


def prepare_detection_plan(monitor: Monitor) -> DetectionPlan:
    """Call it outside a transaction."""
    registry = register_judges(monitor)
    with monitor.store.read() as db:
        judges = [
            series
            for pk, series in verdicts.all_series(db).items()
            if pk in registry.checks or pk in registry.model_judges
        ]
        budget = monitor.config.alerts.false_alarms_per_month / _stream_shares(db)
    settings = monitor.config.alerts
    rate = Policy(budget, settings.min_drop / 100)
    of_judges = [Measure(str(series.pk), "drop", rate, series) for series in judges]
    of_judges += [
        Measure(f"floor:{series.pk}", "floor", replace(rate, limit=1 - settings.floors[series.judge]), series)
        for series in judges
        if series.judge in settings.floors
    ]
    # That check fails exactly the turns which have the signal.
    errors_are_judged = any(series.definition.get("check") == "no_step_failed" for series in judges)
    of_traffic = [Measure(f"signal:{s}", "signal", rate) for s in SIGNALS if s != "error" or not errors_are_judged]
    amount = Policy(budget, MIN_CHANGE_IN_AMOUNTS, of_amounts=True)
    of_traffic += [Measure(name, name, amount) for name in ("latency", "cost")]

    measures = {}
    for group, share in ((of_judges, JUDGES_SHARE), (of_traffic, TRAFFIC_SHARE)):
        wanted = [measure for measure in group if measure.kind not in settings.disabled]
        for measure in wanted:
            policy = replace(measure.policy, false_alarms_per_month=budget * share / len(wanted))
            measures[measure.name] = replace(measure, policy=policy)
    return DetectionPlan(judges, measures, budget * HEALTH_SHARE / (1 + len(judges)))


def _stream_shares(db: Connection) -> int:
    """Rounded up to a power of two, because each change makes every detector start again."""
    streams = sum(not segment.dimension for segment in segments.read(db, ALL_PROJECTS).values())
    return 1 << max(0, streams - 1).bit_length()
