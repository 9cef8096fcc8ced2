"""Queues the detector for what no arriving verdict triggers: changed settings, and late signals."""

from monitor.alerts.detection.measures import DetectionPlan
from monitor.core.clock import FOREVER, MINUTE
from monitor.store import Connection, alerts, queues, state, work
from monitor.store.segments import Segment

SETTINGS = "alert_settings"


def apply_settings(db: Connection, plan: DetectionPlan, streams: list[Segment], now: int) -> None:
    """A measure whose settings changed is worked out again from the start."""
    before, settings = state.get(db, SETTINGS) or [], sorted(measure.settings for measure in plan.measures.values())
    if before != settings:
        state.put(db, SETTINGS, settings)
        alerts.drop_other_checkpoints(db, settings)
        changed = [name for name, measure in plan.measures.items() if measure.settings not in before]
        alerts.detect_again(db, {(stream.pk, name): FOREVER for stream in streams for name in changed}, now)


def queue_changed_streams(db: Connection, plan: DetectionPlan, now: int) -> None:
    """Signals come minutes after their turns, and each rewinds the detector. A minute's worth rewinds it once."""
    marks = work.claim(db, queues.REWATCH, now=now, due_by=FOREVER, until=now + MINUTE, limit=1000, isolate=False)
    names = [name for name, measure in plan.measures.items() if measure.kind != "drop"]
    alerts.detect_again(db, {(mark.key[0], name): mark.since for mark in marks for name in names}, now)
    work.finish(db, marks)
