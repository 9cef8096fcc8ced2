"""Reports whether each judge has a baseline yet, and how soon it would notice a drop."""

from functools import partial
from typing import Any

from monitor.alerts.detection.baseline import LEARNED_AFTER, MONTH
from monitor.alerts.detection.budget import budget_share
from monitor.alerts.detection.cusum import verdicts_to_catch
from monitor.alerts.detection.detector import ChangeDetector
from monitor.alerts.detection.job import state_of
from monitor.alerts.detection.measures import Measure, prepare_detection_plan
from monitor.alerts.detection.scheduling import is_about_to_run
from monitor.core.clock import FOREVER, HOUR
from monitor.core.projects import Projects
from monitor.runtime.context import Monitor
from monitor.store import Connection, checkpoints, segments
from monitor.store.scope import Scope
from monitor.store.verdicts import Series

DROP = 0.1


def readiness(monitor: Monitor, scope: Scope) -> list[dict[str, Any]]:
    """Return, for each judge in each stream of the scope, whether it is `learning` or `watching`."""
    measures = [measure for measure in prepare_detection_plan(monitor).measures.values() if measure.kind == "drop"]
    with monitor.store.read() as db:
        shown = filter(scope.covers, segments.streams(db, scope.projects))
        return [
            {"project": project, "environment": environment, **_of_judge(db, stream, measure, monitor.now())}
            for project, environment, stream in sorted((s.project, s.environment, s.pk) for s in shown)
            for measure in measures
            if measure.series and _judges_stream(measure.series, project, environment)
        ]


def _judges_stream(series: Series, project: str, environment: str) -> bool:
    """A judge whose filter leaves a stream out would be "learning" there for ever."""
    environments = {name.casefold() for name in series.definition.get("when", {}).get("environment", ())}
    return series.applies_in(Projects.named(project)) and (not environments or environment.casefold() in environments)


def _of_judge(db: Connection, stream: int, measure: Measure, now: int) -> dict[str, Any]:
    assert measure.series
    checkpoint = checkpoints.last_by(db, stream, measure.name, FOREVER, measure.settings)
    state = state_of(checkpoint)
    baseline, history, hours = state.baseline, state.baseline.total(), None
    count, is_watching = baseline.count + baseline.open_size, baseline.is_learned or bool(state.incidents)
    if is_watching:
        detector = ChangeDetector(measure.policy, lambda _since, _until: (), state, partial(budget_share, db, stream))
        if needed := verdicts_to_catch(
            min(1, history.rate + DROP), detector.tested_rate, detector.thresholds_at(now).cusum
        ):
            # Later turns of a session weigh less, so traffic is worth fewer independent verdicts.
            weight = baseline.blocks[-1].counts.n / baseline.blocks[-1].size if baseline.blocks else 1
            hours = round(needed / (weight * baseline.per_month) * MONTH / HOUR, 2)
    return {
        "judge": measure.series.judge,
        "version": measure.series.version,
        "sampled": measure.series.sampled,
        "state": "watching" if is_watching else "learning",
        "catching_up": not checkpoint and is_about_to_run(db, stream, measure.series.pk, measure.settings, now),
        "verdicts": count,
        "verdicts_needed": 0 if is_watching else max(1, LEARNED_AFTER - count),
        "baseline": round(1 - history.failures / history.n, 4) if is_watching and history.n else None,
        "hours_to_catch": hours,
    }
