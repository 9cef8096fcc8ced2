"""Updates the stored alerts to match the incidents that a run of the detector found."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.alerts.detection.incident import Incident
from monitor.alerts.detection.measures import Measure
from monitor.alerts.detection.observation_reader import ObservationPage
from monitor.alerts.detection.observations import record_of
from monitor.core.clock import FOREVER, HOUR, SECOND
from monitor.store import Connection, alerts, checkpoints, detector_input, notices, rollups
from monitor.store.alerts import Alert, alert_id


def reconcile(
    db: Connection,
    stream: int,
    measure: Measure,
    incidents: Sequence[Incident],
    start: int,
    page: ObservationPage,
    now: int,
) -> bool:
    """Store the alerts for a detector run's incidents, remove those that it no longer finds, and say if any changed.

    An incident that overlaps a stored alert keeps its id and what people did about it. A firing alert that people
    know of is not withdrawn at once: it is pinned, and the detector reruns to see whether the data still support it.
    """
    stored = alerts.read(db, stream, measure.name)
    if not stored and not incidents:
        return False
    # Turns that retention removed cannot be read again, but their alerts stand.
    oldest = detector_input.nth_time(db, stream, -FOREVER, FOREVER, 1)
    start = max(start, oldest or start)
    candidates = [alert for alert in stored if (alert.resolved_at or FOREVER) >= start]
    taken, changed = {alert.id for alert in stored}, []
    for incident in sorted(incidents, key=lambda incident: incident.fired_at):
        alert = _alert_of(stream, measure, incident)
        overlapping = [other for other in candidates if _overlap(alert, other)]
        if overlapping:
            same = min(overlapping, key=lambda other: (other.segment != alert.segment, other.resolution == "withdrawn"))
            candidates.remove(same)
            alert = _in_place_of(same, alert)
        while not overlapping and alert.id in taken:
            alert = replace(alert, id=alert_id(stream, measure.name, alert.id))
        # What is open at the end of a page may close on the next.
        if (page.is_last or incident.resolution) and alert not in overlapping:
            changed.append(alert)
            taken.add(alert.id)

    # Labelled turns outlast retention, so the oldest turn does not say from when on the turns are all there.
    expired_hour = rollups.last_expired_hour(db, stream, -FOREVER, FOREVER)
    whole_from = max(oldest or start, -FOREVER if expired_hour is None else expired_hour + HOUR)
    judged = (a for a in candidates if a.fired_at <= page.until and a.resolution != "withdrawn")
    gone = [alert for alert in judged if alert.since >= whole_from or alert.state == "firing"]
    gone = [alert for alert in gone if not (alert.pinned and alert.state == "resolved")]
    # Keep alerts that were already sent, so that a resolved notice goes out and their links still work.
    told = {id_ for id_, _ in notices.latest(db, [alert.id for alert in gone])}
    kept = [a for a in gone if a.id in told or a.pinned or a.accepted_at or a.silenced_until or a.acknowledged_at]
    for alert in kept:
        if alert.state == "firing" and not alert.pinned:
            changed.append(replace(alert, pinned=True))
            # Without the later checkpoints, this rewind is neither cut short nor put off.
            checkpoints.replace_after(db, stream, measure.name, alert.fired_at, [])
            alerts.detect_again(db, {(stream, measure.name): alert.fired_at}, now)
        else:
            changed.append(replace(alert, resolved_at=alert.resolved_at or alert.last_seen, resolution="withdrawn"))
    alerts.save(db, changed)
    alerts.remove(db, [alert.id for alert in gone if alert not in kept])
    return bool(changed)


def _overlap(a: Alert, b: Alert) -> bool:
    return a.since < (b.resolved_at or FOREVER) and b.since < (a.resolved_at or FOREVER)


def _in_place_of(stored: Alert, alert: Alert) -> Alert:
    actions = ("id", "acknowledged_at", "silenced_until", "accepted_at", "note", "pinned")
    alert = replace(alert, **{name: getattr(stored, name) for name in actions})
    if stored.pinned:
        # It stays the alert that people were told of, even if this run would have fired later.
        alert = replace(alert, fired_at=min(alert.fired_at, stored.fired_at))
    # It was accepted during this run. The next run will see that.
    is_behind = alert.accepted_at and alert.resolved_at is None
    return replace(alert, resolved_at=alert.accepted_at, resolution="accepted") if is_behind else alert


def _alert_of(stream: int, measure: Measure, incident: Incident) -> Alert:
    baseline, seen = incident.amounts() if measure.policy.of_amounts else incident.rates()
    if measure.series:
        baseline, seen = 1 - baseline, 1 - seen
    details: dict[str, object] = {}
    if source := measure.outcome:
        baseline, seen = source.value_of(baseline), source.value_of(seen)
        details = {"outcome": source.name, "delay_seconds": source.delay // SECOND}
    return Alert(
        id=alert_id(stream, measure.name, incident.fired_at),
        stream=stream,
        kind=measure.kind,
        measure=measure.name,
        series=measure.series.pk if measure.series else None,
        since=incident.since,
        fired_at=incident.fired_at,
        last_seen=incident.last_seen,
        baseline=float(f"{baseline:.4g}"),
        observed=float(f"{seen:.4g}"),
        n=incident.while_faulty.count,
        segment=record_of(incident.segment),
        suspects=[record_of(segment) for segment in incident.suspects],
        deployed=[record_of(segment) for segment in incident.deployed],
        examples=incident.examples,
        resolved_at=incident.resolved_at,
        resolution=incident.resolution,
        details=details,
    )
