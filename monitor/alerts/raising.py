"""Lets another module raise and resolve alerts of its own, such as `monitor` and `new_failure_mode`.

These alerts are listed, silenced and sent like any other. They end only when their owner resolves them, or when their
kind is disabled. Call both functions inside a write transaction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from monitor.alerts.notification.dispatch import queue_notices
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts
from monitor.store.alerts import NO_STREAM, Alert, alert_id


def raise_alert(
    monitor: Monitor,
    db: Connection,
    kind: str,
    key: str,
    summary: str,
    *,
    stream: int = NO_STREAM,
    since: int | None = None,
    fired_at: int | None = None,
    last_seen: int | None = None,
    details: Mapping[str, Any] | None = None,
    series: int | None = None,
    n: int = 0,
    segment: Mapping[str, str] | None = None,
    suspects: Sequence[Mapping[str, str]] = (),
    examples: Sequence[str] = (),
) -> Alert | None:
    """Fire an alert and queue its notices, or update the one that is firing. Returns None if the kind is disabled.

    `stream`, `kind` and `key` identify what the alert is about. Without a stream it is about the whole installation:
    it has no project, and every reader and channel gets it. `details` are further fields of its record. An alert whose
    `last_seen` (by default, now) is over six hours ago pages nobody. `examples` are turn ids, oldest first.
    """
    if kind in monitor.config.alerts.disabled:
        return None
    now, measure = monitor.now(), f"{kind}:{key}"
    stored = alerts.read(db, stream, measure)
    firing = next((alert for alert in stored if alert.state == "firing"), None)
    fired = now if fired_at is None else fired_at
    id_, onset = alert_id(stream, measure, fired, len(stored)), now if since is None else since
    alert = replace(
        firing or Alert(id_, stream, kind, measure, series, onset, fired, now, None, None, n),
        last_seen=now if last_seen is None else last_seen,
        summary=summary,
        details=dict(details or {}),
        n=n,
        segment=dict(segment or {}),
        suspects=[dict(suspect) for suspect in suspects],
        examples=list(examples),
    )
    if alert != firing:
        alerts.save(db, [alert])
        queue_notices(monitor, db, stream)
    return alert


def resolve_alert(
    monitor: Monitor,
    db: Connection,
    kind: str,
    key: str,
    *,
    stream: int = NO_STREAM,
    resolution: str = "recovered",
    ended: int | None = None,
) -> None:
    """Resolve the alert that `raise_alert` fired for this kind and key, if it is firing, and queue its notices.

    `resolution` is `recovered`, `accepted` (a person decided) or `retired` (its subject is gone). `ended` is the time
    of the turn that showed the recovery, and by default now.
    """
    if firing := [alert for alert in alerts.read(db, stream, f"{kind}:{key}") if alert.state == "firing"]:
        time = monitor.now() if ended is None else max(ended, *(alert.fired_at for alert in firing))
        alerts.save(db, [replace(alert, resolved_at=time, resolution=resolution) for alert in firing])
        queue_notices(monitor, db, stream)
