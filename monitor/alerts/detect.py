"""Runs the detector over stored verdicts, rewinding for late data, and keeps the stored alerts in step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from zlib import crc32

from pydantic import TypeAdapter

from judges.version import version_of
from monitor import queues
from monitor.alerts.cusum import Detector, Incident, Observation, Policy
from monitor.alerts.outbox import announce
from monitor.clock import FOREVER, HOUR, MINUTE
from monitor.context import Monitor
from monitor.judging.panel import panel_of
from monitor.sampling.draw import draw_of
from monitor.store import Connection, alerts, compression, segments, verdicts, work
from monitor.store.alerts import Alert
from monitor.store.segments import Segment
from monitor.store.turns import Head

CHECKPOINT_EVERY = 1000
WAIT_FOR_PENDING = 10 * MINUTE
RECENT = 6 * HOUR
_STATE = TypeAdapter(Detector)


@dataclass(slots=True)
class Fold:
    start: int
    incidents: list[Incident] = field(default_factory=list)
    checkpoints: dict[int, bytes] = field(default_factory=dict)
    stopped_at: int | None = None
    resume: int = 0


def detect(monitor: Monitor, leases: list[work.Lease]) -> None:
    panel, settings = panel_of(monitor), monitor.config.alerts
    budget = settings.false_alarms_per_month / max(1, len(panel.checks) + len(panel.asked))
    for lease in leases:
        stream, series = lease.key
        with monitor.store.read() as db:
            known = segments.read(db)
            passing = frozenset(pk for pk, s in known.items() if s.dimension in ("release", "prompt", "model"))
            telling = frozenset(pk for pk, s in known.items() if s.dimension in ("tag", "topic"))
            fold = _fold(db, lease, known, Policy(budget, settings.min_drop / 100, passing, telling), monitor.now())
        with monitor.store.write() as db:
            if work.finish(db, [lease]):
                alerts.replace_checkpoints(db, stream, series, fold.start, fold.checkpoints)
                _reconcile(monitor, db, stream, series, fold)
                if fold.stopped_at is not None:
                    work.add(db, queues.DETECT, {lease.key: fold.stopped_at}, fold.resume)


def _fold(db: Connection, lease: work.Lease, known: Mapping[int, Segment], policy: Policy, now: int) -> Fold:
    stream, series = lease.key
    sampled = verdicts.all_series(db)[series].sampled
    start, state = alerts.last_checkpoint(db, stream, series, lease.since) or (-FOREVER, None)
    detector = _STATE.validate_json(compression.decompress(state)) if state else Detector()
    fold, unsaved, previous = Fold(start), 0, start
    for head, status in alerts.verdicts_in_order(db, stream, series, start):
        # Flagged turns are judged more often, so only those that would be drawn anyway are a fair sample.
        if sampled and draw_of(head.id) >= (head.unflagged_probability or 0):
            continue
        ready = head.time + (WAIT_FOR_PENDING if status == "pending" else 0)
        if ready > now:
            fold.stopped_at, fold.resume = head.time, max(ready, now + 5 * queues.GATHER_FOR)
            break
        if unsaved >= CHECKPOINT_EVERY and head.time > previous:
            fold.checkpoints[head.time], unsaved = compression.compress(_STATE.dump_json(detector)), 0
        unsaved, previous = unsaved + 1, head.time
        if status in ("pass", "fail") and (over := detector.observe(_observation(head, status, known), policy)):
            fold.incidents.append(over)
    if detector.incident:
        fold.incidents.append(detector.incident)
    return fold


def _observation(head: Head, status: str, known: Mapping[int, Segment]) -> Observation:
    stratum = sorted(pk for pk in head.segments if known[pk].dimension in ("tag", "topic", "language"))
    session = crc32(head.session_id.encode()) if head.session_id else None
    return Observation(head.time, head.id, session, str(stratum), head.segments, status == "fail")


def _reconcile(monitor: Monitor, db: Connection, stream: int, series: int, fold: Fold) -> None:
    """A recomputed incident that overlaps a stored alert keeps its id, and what people were told."""
    now = monitor.now()
    stored = [a for a in alerts.read(db) if (a.stream, a.series) == (stream, series)]
    stored = [alert for alert in stored if (alert.resolved_at or FOREVER) >= fold.start]
    current = []
    for incident in fold.incidents:
        overlapping = (
            alert
            for alert in stored
            if alert.since <= (incident.resolved_at or FOREVER) and incident.since <= (alert.resolved_at or FOREVER)
        )
        if same := next(overlapping, None):
            stored.remove(same)
        shared = ("segment", "since", "fired_at", "resolved_at", "baseline", "observed", "suspects", "examples")
        alert = Alert(
            id=same.id if same else version_of(stream, series, incident.fired_at) + version_of(incident.examples),
            stream=stream,
            kind="drop",
            series=series,
            announced=same.announced if same else None,
            **{name: getattr(incident, name) for name in shared},
        )
        is_news = alert.announced or (alert.state == "firing" and incident.last_failure > now - RECENT)
        current.append(announce(monitor, db, alert) if is_news else alert)
    # Late data took the evidence away. People who were told are owed the end of it.
    told = [replace(alert, resolved_at=alert.resolved_at or alert.fired_at) for alert in stored if alert.announced]
    current += [announce(monitor, db, alert) for alert in told]
    alerts.save(db, current, withdrawn=[alert for alert in stored if not alert.announced])
