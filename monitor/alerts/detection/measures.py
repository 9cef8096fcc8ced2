"""The measures that are watched, and each one's share of the false-alarm budget."""

from dataclasses import dataclass, replace

from judges.version import version_of
from monitor.alerts.detection.expected_rates import DetectionPolicy
from monitor.alerts.detection.outcome_sources import OutcomeSource, stored_sources
from monitor.config.alerts import AlertsConfig
from monitor.evaluation.registry import register_judges
from monitor.runtime.context import Monitor
from monitor.signals import SIGNALS
from monitor.store import Connection, verdicts
from monitor.store.verdicts import Series

JUDGES_SHARE, TRAFFIC_SHARE, HEALTH_SHARE = 0.6, 0.2, 0.1
OUTCOME_SHARE = 0.025
"""For each outcome. The tenth of the budget that is left covers four."""
MIN_CHANGE_IN_AMOUNTS = 0.2
"""Latency drifts with the provider's load all day. The share of slow or costly turns must rise 20 points to matter."""
FORMAT = 2
"""Raise it when the detector's state or arithmetic changes: checkpoints are then made again."""


@dataclass(frozen=True, slots=True)
class Measure:
    """Something that one detector watches in each stream."""

    name: str
    """A judge's series pk, `signal:<name>`, `latency`, `cost`, `outcome:<name>`, or `floor:` and one of those."""
    kind: str
    policy: DetectionPolicy
    series: Series | None = None
    outcome: OutcomeSource | None = None

    @property
    def settings(self) -> str:
        """A fingerprint of all that a checkpoint depends on."""
        scale = [repr(replace(self.outcome, name="", delay=0))] if self.outcome else []
        return version_of(FORMAT, self.name, self.policy, *scale)


@dataclass(frozen=True, slots=True)
class DetectionPlan:
    """What the configuration asks to be watched."""

    config: AlertsConfig
    judges: list[Series]
    measures: dict[str, Measure]
    """Those that every stream has, by name."""
    health_budget: float
    """False alarms a month for each check of health, if there is one stream."""

    def measures_of(self, db: Connection, stream: int) -> dict[str, Measure]:
        """Return a stream's measures by name: those of every stream, and the outcomes that it reports."""
        found = []
        for source in stored_sources(db, stream):
            budget, name = self.config.false_alarms_per_month * OUTCOME_SHARE, f"outcome:{source.stored_as}"
            policy = DetectionPolicy(budget, self.config.min_drop / 100, starts_at_first_pass=source.silence_fails)
            found.append(Measure(name, "outcome", policy, outcome=source))
            floor = self.config.floors.get(source.name, self.config.floors.get(source.stored_as))
            if floor is not None and 0 < (limit := source.failure_of(floor)) < 1:
                found.append(Measure(f"floor:{name}", "floor", replace(policy, limit=limit), outcome=source))
        return self.measures | {measure.name: measure for measure in found if measure.kind not in self.config.disabled}


def prepare_detection_plan(monitor: Monitor) -> DetectionPlan:
    """Register the configured judges, and return what to watch. Call it outside a transaction."""
    registry, settings = register_judges(monitor), monitor.config.alerts
    with monitor.store.read() as db:
        known = verdicts.all_series(db)
    judges = [series for pk, series in known.items() if pk in registry.checks or pk in registry.model_judges]
    budget = settings.false_alarms_per_month
    rate = DetectionPolicy(budget, settings.min_drop / 100)
    of_judges = [Measure(str(series.pk), "drop", rate, series) for series in judges]
    of_judges += [
        Measure(f"floor:{series.pk}", "floor", replace(rate, limit=1 - settings.floors[series.judge]), series)
        for series in judges
        if settings.floors.get(series.judge, 1) < 1
    ]
    # That check fails exactly the turns which have the signal.
    errors_are_judged = any(series.definition.get("check") == "no_step_failed" for series in judges)
    of_traffic = [Measure(f"signal:{s}", "signal", rate) for s in SIGNALS if s != "error" or not errors_are_judged]
    amount = DetectionPolicy(budget, MIN_CHANGE_IN_AMOUNTS, of_amounts=True)
    of_traffic += [Measure(name, name, amount) for name in ("latency", "cost")]

    measures = {}
    for group, share in ((of_judges, JUDGES_SHARE), (of_traffic, TRAFFIC_SHARE)):
        wanted = [measure for measure in group if measure.kind not in settings.disabled]
        for measure in wanted:
            policy = replace(measure.policy, false_alarms_per_month=budget * share / len(wanted))
            measures[measure.name] = replace(measure, policy=policy)
    return DetectionPlan(settings, judges, measures, budget * HEALTH_SHARE / (1 + len(judges)))
