"""Queues the detector to run when settings change, or when signals and outcomes arrive late."""

from monitor.alerts.detection.measures import DetectionPlan
from monitor.alerts.detection.outcome_sources import save_sources, stored_sources, survey_sources
from monitor.core.clock import FOREVER, MINUTE
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, checkpoints, queues, state, work
from monitor.store.locks import Lock
from monitor.store.segments import Segment

SETTINGS = "alert_settings"
STREAMS_PER_RUN = 1000


def apply_settings(db: Connection, plan: DetectionPlan, streams: list[Segment], now: int) -> None:
    """Queue every measure whose settings changed, to be worked out again from the start."""
    common = sorted(measure.settings for measure in plan.measures.values())
    of_outcomes = plan.config.model_dump_json(include={"floors", "lower_is_better", "disabled"})
    before = state.get(db, SETTINGS) or []
    if before != [*common, of_outcomes]:
        state.put(db, SETTINGS, [*common, of_outcomes])
        checkpoints.delete_under_other_settings(db, common)
        changed = [name for name, measure in plan.measures.items() if measure.settings not in before]
        alerts.detect_again(db, {(stream.pk, name): FOREVER for stream in streams for name in changed}, now)
        work.add(db, queues.REWATCH, [(stream.pk,) for stream in streams], now)


def is_about_to_run(db: Connection, stream: int, series: int, settings: str, now: int) -> bool:
    """Return whether a judge's detector is queued, or will be once `apply_settings` meets its new settings."""
    is_applied = settings in (state.get(db, SETTINGS) or [])
    return not is_applied or work.is_due(db, queues.DETECT, (stream, series), now + queues.GATHER_FOR)


def queue_changed_streams(monitor: Monitor, plan: DetectionPlan) -> None:
    """Queue the measures other than judges' drops for the streams whose turns changed. Call it outside a transaction.

    Signals come minutes after their turns, and each would rewind the detector. A minute's worth rewinds it once.
    """
    now = monitor.now()
    with monitor.store.write_unlocked() as db:
        marks = work.claim(
            db, queues.REWATCH, now=now, due_by=FOREVER, until=now + MINUTE, limit=STREAMS_PER_RUN, isolate=False
        )
    if not marks:
        return
    with monitor.store.read() as db:
        sources = {mark.key[0]: survey_sources(db, mark.key[0], monitor.config, now) for mark in marks}
    with monitor.store.write_side_by_side(Lock.ALERTS) as db:
        for mark in marks:
            (stream,) = mark.key
            if sources[stream] != stored_sources(db, stream):
                save_sources(db, stream, sources[stream])
            names = [name for name, measure in plan.measures_of(db, stream).items() if measure.kind != "drop"]
            alerts.detect_again(db, {(stream, name): mark.since for name in names}, now)
        work.finish(db, marks)
