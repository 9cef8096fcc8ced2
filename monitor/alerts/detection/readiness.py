"""Whether each judge has a baseline yet, and how soon it would notice a drop."""

from typing import Any

from monitor.alerts.detection.baseline import LEARNED_AFTER, MONTH
from monitor.alerts.detection.cusum import verdicts_to_catch
from monitor.alerts.detection.detector import threshold_of
from monitor.alerts.detection.expected_rates import overall_tested
from monitor.alerts.detection.job import state_of
from monitor.alerts.detection.measures import Measure, prepare_detection_plan
from monitor.core.clock import FOREVER, HOUR
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, segments

DROP = 0.1


def readiness(monitor: Monitor) -> list[dict[str, Any]]:
    measures = [measure for measure in prepare_detection_plan(monitor).measures.values() if measure.kind == "drop"]
    with monitor.store.read() as db:
        streams = sorted(
            (s.project, s.environment, s.pk) for s in segments.read(db, ALL_PROJECTS).values() if not s.dimension
        )
        return [
            {"project": project, "environment": environment, **_of(db, stream, measure)}
            for project, environment, stream in streams
            for measure in measures
        ]


def _of(db: Connection, stream: int, measure: Measure) -> dict[str, Any]:
    assert measure.series
    baseline = state_of(alerts.last_checkpoint(db, stream, measure.name, FOREVER, measure.settings)).baseline
    count, hours = baseline.count + baseline.newer_count, None
    if baseline.is_learned:
        tested, threshold = overall_tested(baseline, measure.policy), threshold_of(baseline, measure.policy)
        if needed := verdicts_to_catch(min(1, baseline.rate + DROP), tested, threshold):
            # Later turns of a session weigh less, so traffic is worth fewer independent verdicts.
            weight = sum(n for n, _ in baseline.older.values()) / baseline.older_count if baseline.older else 1
            hours = round(needed / (weight * baseline.per_month) * MONTH / HOUR, 2)
    return {
        "judge": measure.series.judge,
        "version": measure.series.version,
        "state": "watching" if baseline.is_learned else "learning",
        "verdicts": count,
        "verdicts_needed": 0 if baseline.is_learned else max(1, LEARNED_AFTER - count),
        "baseline": round(1 - baseline.total / baseline.n, 4) if baseline.is_learned else None,
        "hours_to_catch": hours,
    }
