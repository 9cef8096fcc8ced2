"""Periodic alert work: apply changed settings, queue digests, and check for stopped traffic and failing judges."""

from collections.abc import Collection
from dataclasses import replace

from monitor.alerts.detection.budget import update_budget_shares
from monitor.alerts.detection.health_checks import StreamHealthCheck
from monitor.alerts.detection.measures import DetectionPlan, prepare_detection_plan
from monitor.alerts.detection.scheduling import apply_settings, queue_changed_streams
from monitor.alerts.notification.digest import queue_digests
from monitor.alerts.notification.dispatch import queue_notices
from monitor.config.alerts import HEALTH_KINDS, RAISED_KINDS
from monitor.core.clock import DAY, MINUTE, SECOND
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime.context import Monitor
from monitor.runtime.generation import is_current
from monitor.store import Connection, alerts, queues, segments, state, work
from monitor.store.alerts import Alert
from monitor.store.locks import Lock
from monitor.store.segments import Segment

PERIOD = MINUTE
IDLE_AFTER = 2 * DAY
BUSY, BEHIND_BY = 500, 20 * SECOND
"""With this many items waiting at an earlier stage, some for this long, the stored data is too incomplete to check."""


def run_periodic_checks(monitor: Monitor) -> None:
    """Do the alert work that goes by the clock. Idle streams cost nothing, unless they have a firing alert."""
    plan, now = prepare_detection_plan(monitor), monitor.now()
    with monitor.store.write() as db:
        streams, with_firing = segments.streams(db, ALL_PROJECTS), alerts.streams_with_firing(db)
        if is_current(monitor, db):
            apply_settings(db, plan, streams, now)
        is_caught_up = not any(_is_behind(db, stage, now) for stage in (queues.SETTLE, queues.SIGNALS))
        if is_caught_up:
            update_budget_shares(db, now)
        queue_digests(monitor, db)
        queue_notices(monitor, db, alerts.NO_STREAM)
    if is_caught_up:
        queue_changed_streams(monitor, plan)
    active = [stream for stream in streams if stream.last_time > now - IDLE_AFTER or stream.pk in with_firing]
    plan = replace(plan, health_budget=plan.health_budget / max(1, len(active)))
    for stream in active:
        _check_health(monitor, plan, stream, is_caught_up)


def _is_behind(db: Connection, stage: str, now: int) -> bool:
    # Heavy traffic always has hundreds of turns in hand, so their number alone says nothing.
    return work.count_due(db, stage, now - BEHIND_BY) > 0 and work.count_due(db, stage, now) >= BUSY


def _check_health(monitor: Monitor, plan: DetectionPlan, stream: Segment, is_caught_up: bool) -> None:
    now, disabled, key = monitor.now(), monitor.config.alerts.disabled, f"arrivals:{stream.pk}"
    with monitor.store.read() as db:
        stored = alerts.read(db, stream.pk)
        firing = [alert for alert in stored if alert.state == "firing"]
        check = StreamHealthCheck(db, stream, plan, now, {alert.measure: alert for alert in firing})
        known = state.get(db, key) or []
        # Once a stop is accepted, the stream must be seen live again before another counts.
        accepted = max((alert.accepted_at or 0 for alert in stored if alert.measure == "traffic"), default=0)
        arrivals = check.arrivals([time for time in known if time > accepted])
        found = [*(check.traffic(arrivals) if is_caught_up else ()), *check.errors(), *check.delays(arrivals)]
        watched = plan.measures_of(db, stream.pk) if firing else {}
    changed = [alert for alert in found if alert.kind not in disabled]
    retired = [replace(a, resolved_at=now, resolution="retired") for a in firing if _is_retired(a, plan, watched)]
    if changed or stored or arrivals != known:
        with monitor.store.write_side_by_side(Lock.ALERTS) as db:
            state.put(db, key, arrivals)
            if retired and is_current(monitor, db):
                changed += retired
            # What a person or the detector changed meanwhile wins. The next run starts from it.
            touched = {alert.id for alert in alerts.read(db, stream.pk) if alert not in stored}
            alerts.save(db, [alert for alert in changed if alert.id not in touched])
            queue_notices(monitor, db, stream.pk)


def _is_retired(alert: Alert, plan: DetectionPlan, watched: Collection[str]) -> bool:
    """Whether nothing watches the alert's measure any more, so that nothing else would ever resolve it."""
    disabled = plan.config.disabled
    if alert.kind in RAISED_KINDS:
        return alert.kind in disabled
    if alert.kind in HEALTH_KINDS:
        return alert.kind in disabled or alert.series not in (None, *(series.pk for series in plan.judges))
    return alert.measure not in watched
