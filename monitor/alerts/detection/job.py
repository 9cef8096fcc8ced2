"""Runs the detector over what is stored, from the last checkpoint that late data has left valid."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from pydantic import TypeAdapter

from monitor.alerts.detection.detector import ChangeDetector, State
from monitor.alerts.detection.incident import Incident
from monitor.alerts.detection.measures import Measure, prepare_detection_plan
from monitor.alerts.detection.observation_reader import ObservationPage, ObservationReader
from monitor.alerts.detection.observations import Observation
from monitor.alerts.detection.reconcile import reconcile
from monitor.alerts.notification.dispatch import queue_notices
from monitor.core.clock import FOREVER
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, baseline_restarts, queues, work
from monitor.store.alerts import Checkpoint
from monitor.store.compression import compress, decompress

CHECKPOINTS_BEFORE_THE_END = (3000, 300, 30, 0)
"""Most late data is only a little late."""
_STATE = TypeAdapter(State)


@dataclass(frozen=True, slots=True)
class Fold:
    start: int
    page: ObservationPage
    incidents: list[Incident]
    checkpoints: list[Checkpoint]


def state_of(checkpoint: Checkpoint | None) -> State:
    return _STATE.validate_json(decompress(checkpoint.state)) if checkpoint else State()


def detect(monitor: Monitor, leases: list[work.Lease]) -> None:
    measures, now = prepare_detection_plan(monitor).measures, monitor.now()
    folds = {}
    with monitor.store.read() as db:
        reader_of = cache(lambda stream: ObservationReader(db, stream, now))
        for lease in leases:
            stream, name = lease.key
            if measure := measures.get(str(name)):
                folds[lease.key] = measure, _fold(db, reader_of(stream), stream, measure, lease.since)
    with monitor.store.write() as db:
        changed = set()
        for key in sorted(work.finish(db, leases) & folds.keys(), key=str):
            stream, (measure, fold) = key[0], folds[key]
            alerts.replace_checkpoints(db, stream, measure.name, fold.start, fold.checkpoints)
            if reconcile(db, stream, measure, fold.incidents, fold.start, fold.page):
                changed.add(stream)
            if fold.page.next_at is not None:
                # A row that is due within the time for gathering may be taken early, and would then only come back.
                due = fold.page.next_at + queues.GATHER_FOR * fold.page.is_last
                alerts.detect_again(db, {(stream, measure.name): fold.page.until + 1}, due)
        for stream in changed:
            queue_notices(monitor, db, stream)


def _fold(db: Connection, reader: ObservationReader, stream: int, measure: Measure, changed_since: int) -> Fold:
    checkpoint = alerts.last_checkpoint(db, stream, measure.name, changed_since, measure.settings)
    start, position = (checkpoint.time, checkpoint.position) if checkpoint else (-FOREVER, 0)
    page = reader.page(measure, start)
    detector = ChangeDetector(measure.policy, partial(reader.replay, measure), state_of(checkpoint))
    accepted = {alert.accepted_at for alert in alerts.read(db, stream, measure.name) if alert.accepted_at}
    observations, done, checkpoints = page.observations, 0, []

    saves, restarts = _checkpoint_times(page), set(baseline_restarts.read(db).get(measure.name, ()))
    events = {time for time in accepted | restarts if time >= start and (page.is_last or time <= page.until)}
    for time in sorted(saves | events):
        end = _count_before(observations, time)
        detector.observe(observations[done:end])
        done = end
        if time in saves:
            state = compress(_STATE.dump_json(detector.state))
            checkpoints.append(Checkpoint(time, position + done, measure.settings, state))
        if time in accepted:
            detector.accept(time)
        if time in restarts:
            detector.restart()
    return Fold(start, page, detector.incidents, checkpoints)


def _checkpoint_times(page: ObservationPage) -> set[int]:
    count = len(page.observations)
    if not page.is_last:
        return {page.until + 1}
    return {page.observations[count - 1 - back][0].time + 1 for back in CHECKPOINTS_BEFORE_THE_END if back < count}


def _count_before(observations: Sequence[Observation], time: int) -> int:
    return bisect_left(observations, time, key=lambda observation: observation[0].time)
