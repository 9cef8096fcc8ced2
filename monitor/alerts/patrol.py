"""Once a minute: what no arriving verdict sets off."""

from dataclasses import replace

from monitor import queues
from monitor.alerts.announcing import announce
from monitor.alerts.digest import queue_digests
from monitor.alerts.health import Checkup
from monitor.alerts.measures import Plan, plan_of
from monitor.clock import FOREVER, MINUTE
from monitor.context import Monitor
from monitor.store import Connection, alerts, segments, state, work
from monitor.store.alerts import Alert
from monitor.store.segments import Segment

PERIOD = MINUTE
SETTINGS = "alert_settings"
BUSY = 500
"""With more than this waiting at an earlier stage, what is stored is not the whole picture."""


def patrol(monitor: Monitor) -> None:
    plan, now = plan_of(monitor), monitor.now()
    with monitor.store.write() as db:
        streams = [segment for segment in segments.read(db).values() if not segment.dimension]
        _apply_settings(db, plan, streams, now)
        is_whole = all(work.count_due(db, stage, now) < BUSY for stage in (queues.SETTLE, queues.SIGNALS))
        if is_whole:
            _queue_changed(db, plan, now)
        queue_digests(monitor, db)
    for stream in streams:
        _check_health(monitor, plan, stream, is_whole)


def _apply_settings(db: Connection, plan: Plan, streams: list[Segment], now: int) -> None:
    """A measure whose settings changed is worked out again from the start."""
    before, settings = state.get(db, SETTINGS) or [], sorted(measure.settings for measure in plan.measures.values())
    if before != settings:
        state.put(db, SETTINGS, settings)
        alerts.drop_other_checkpoints(db, settings)
        changed = [name for name, measure in plan.measures.items() if measure.settings not in before]
        alerts.detect_again(db, {(stream.pk, name): FOREVER for stream in streams for name in changed}, now)


def _queue_changed(db: Connection, plan: Plan, now: int) -> None:
    """Signals come minutes after their turns, and each rewinds the detector. A minute's worth rewinds it once."""
    marks = work.claim(db, queues.REWATCH, now=now, due_by=FOREVER, until=now + PERIOD, limit=1000, isolate=False)
    names = [name for name, measure in plan.measures.items() if measure.kind != "drop"]
    alerts.detect_again(db, {(mark.key[0], name): mark.since for mark in marks for name in names}, now)
    work.finish(db, marks)


def _check_health(monitor: Monitor, plan: Plan, stream: Segment, is_whole: bool) -> None:
    now, disabled, key = monitor.now(), monitor.config.alerts.disabled, f"arrivals:{stream.pk}"
    with monitor.store.read() as db:
        stored = alerts.read(db, stream.pk)
        firing = [alert for alert in stored if alert.state == "firing"]
        checkup = Checkup(db, stream, plan, now, {alert.measure: alert for alert in firing})
        known = state.get(db, key) or []
        # Once a stop is accepted, the stream must be seen live again before another counts.
        accepted = max((alert.accepted_at or 0 for alert in stored if alert.measure == "traffic"), default=0)
        arrivals = checkup.arrivals([time for time in known if time > accepted])
        found = [*(checkup.traffic(arrivals) if is_whole else ()), *checkup.errors(), *checkup.delays(arrivals)]
    changed = [alert for alert in found if alert.kind not in disabled]
    changed += [replace(a, resolved_at=now, resolution="retired") for a in firing if _is_retired(a, plan, disabled)]
    if changed or stored or arrivals != known:
        with monitor.store.write() as db:
            state.put(db, key, arrivals)
            # What a person or the detector changed meanwhile wins. The next patrol starts from it.
            touched = {alert.id for alert in alerts.read(db, stream.pk) if alert not in stored}
            alerts.save(db, [alert for alert in changed if alert.id not in touched])
            announce(monitor, db, stream.pk)


def _is_retired(alert: Alert, plan: Plan, disabled: tuple[str, ...]) -> bool:
    """Nothing watches it any more, so nothing else would ever resolve it."""
    if alert.kind in ("traffic_stopped", "judge_errors", "judge_behind"):
        return alert.kind in disabled or alert.series not in (None, *(series.pk for series in plan.judges))
    return alert.measure not in plan.measures
