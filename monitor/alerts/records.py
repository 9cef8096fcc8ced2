"""Alerts as they are read back and sent."""

from collections.abc import Sequence
from typing import Any

from monitor.clock import FOREVER, iso
from monitor.report.scope import Scope
from monitor.store import Connection, alerts, segments, verdicts
from monitor.store.alerts import Alert


def list_alerts(db: Connection, scope: Scope) -> list[dict[str, Any]]:
    """The alerts that overlap the period, oldest first."""
    known = segments.read(db)
    in_period = (a for a in alerts.read(db) if a.since < scope.until and (a.resolved_at or FOREVER) >= scope.since)
    return alert_records(db, [alert for alert in in_period if scope.covers(known[alert.stream])])


def alert_records(db: Connection, listed: Sequence[Alert]) -> list[dict[str, Any]]:
    known, series = segments.read(db), verdicts.all_series(db)
    records = []
    for alert in listed:
        judge, segment = series[alert.series] if alert.series else None, known[alert.segment]
        where = f" in {segment.dimension} {segment.value}" if segment.dimension else ""
        records.append(
            {
                "id": alert.id,
                "kind": alert.kind,
                "judge": judge and judge.judge,
                "version": judge and judge.version,
                "project": segment.project,
                "environment": segment.environment,
                "segment": segment.record,
                "state": alert.state,
                "summary": f"{judge and judge.judge} fell from {alert.baseline:.0%} to {alert.observed:.0%}{where}",
                "since": iso(alert.since),
                "fired_at": iso(alert.fired_at),
                "resolved_at": alert.resolved_at and iso(alert.resolved_at),
                "baseline": alert.baseline,
                "observed": alert.observed,
                "suspects": [known[pk].record for pk in alert.suspects],
                "examples": alert.examples,
            }
        )
    return records
