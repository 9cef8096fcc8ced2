"""Runs the detector over what is stored, from the last checkpoint that late data has left valid."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from pydantic import TypeAdapter

from monitor.alerts.detection.budget import budget_share
from monitor.alerts.detection.detector import ChangeDetector, DetectorState
from monitor.alerts.detection.incident import Incident
from monitor.alerts.detection.measures import Measure, prepare_detection_plan
from monitor.alerts.detection.observation_reader import ObservationPage, ObservationReader
from monitor.alerts.detection.observations import Observation, extend_digest, profile_of
from monitor.alerts.detection.reconcile import reconcile
from monitor.alerts.detection.rewind import Rewind, plan_rewind, save_rewind
from monitor.alerts.notification.dispatch import queue_notices
from monitor.core.clock import FOREVER
from monitor.runtime.context import Monitor
from monitor.store import Connection, alerts, baseline_restarts, checkpoints, queues, work
from monitor.store.checkpoints import Checkpoint
from monitor.store.locks import Lock

CHECKPOINTS_BEFORE_THE_END = (8000, 5600, 4000, 2800, 2000, 1400, 1000, 300, 30, 0)
"""Most late data is only a little late."""
FEWEST_WORTH_SKIPPING, MOST_PAGES_COMPARED = 50, 6
_STATE = TypeAdapter(DetectorState)


@dataclass(frozen=True, slots=True)
class FoldResult:
    """What the detector made of one page of observations."""

    rewind: Rewind
    start: int
    page: ObservationPage
    incidents: list[Incident]
    checkpoints: list[Checkpoint]


def state_of(checkpoint: Checkpoint | None) -> DetectorState:
    """Return the detector's state at a checkpoint, or an empty one."""
    return _STATE.validate_json(checkpoint.state) if checkpoint else DetectorState()


def detect(monitor: Monitor, leases: list[work.Lease]) -> None:
    """Fold the next page of each leased measure, store its checkpoints and alerts, and queue the notices."""
    plan, now = prepare_detection_plan(monitor), monitor.now()
    folds = {}
    with monitor.store.read() as db:
        reader_of = cache(lambda stream: ObservationReader(db, stream, now))
        measures_of = cache(partial(plan.measures_of, db))
        for lease in leases:
            stream, name = lease.key
            if measure := measures_of(stream).get(str(name)):
                folds[lease.key] = measure, _fold(db, reader_of(stream), stream, measure, lease.since, now)
    with monitor.store.write_side_by_side(Lock.ALERTS) as db:
        changed = set()
        for key in sorted(work.finish(db, leases) & folds.keys(), key=str):
            stream, (measure, fold) = key[0], folds[key]
            if fold.start > -FOREVER and not checkpoints.has_one_at(db, stream, measure.name, fold.start):
                continue  # An erasure deleted it meanwhile, and queued the measure again.
            checkpoints.replace_after(db, stream, measure.name, fold.start, fold.checkpoints)
            save_rewind(db, stream, measure, fold.rewind, now, has_more=not fold.page.is_last)
            if reconcile(db, stream, measure, fold.incidents, fold.start, fold.page, now):
                changed.add(stream)
            if fold.page.next_at is not None:
                # A row that is due within the time for gathering may be taken early, and would then only come back.
                due = fold.page.next_at + queues.GATHER_FOR * fold.page.is_last
                alerts.detect_again(db, {(stream, measure.name): fold.page.until + 1}, due)
        for stream in changed:
            queue_notices(monitor, db, stream)


def _fold(
    db: Connection, reader: ObservationReader, stream: int, measure: Measure, changed_since: int, now: int
) -> FoldResult:
    valid_until = min(changed_since, reader.known_until(measure) + 1) if measure.outcome else changed_since
    rewind = plan_rewind(db, stream, measure, valid_until, now)
    events = _events(db, stream, measure)
    checkpoint, page = _read_from_first_change(db, reader, stream, measure, rewind.checkpoint, events)
    start, position, digest = (
        (checkpoint.time, checkpoint.position, checkpoint.digest) if checkpoint else (-FOREVER, 0, 0)
    )
    share = cache(partial(budget_share, db, stream))
    detector = ChangeDetector(measure.policy, partial(reader.replay, measure), state_of(checkpoint), share)
    observations, done, saved = page.observations, 0, []

    saves = _checkpoint_times(page)
    in_page = {time for time in events if time >= start and (page.is_last or time <= page.until)}
    for time in sorted(saves | in_page):
        end = _count_before(observations, time)
        detector.observe(observations[done:end])
        digest, done = extend_digest(digest, observations[done:end]), end
        if time in saves:
            state = _STATE.dump_json(detector.state)
            saved.append(Checkpoint(time, position + done, measure.settings, state, digest))
        for apply in events[time] if time in in_page else ():
            apply(detector, time=time)
    return FoldResult(rewind, start, page, detector.incidents, saved)


def _read_from_first_change(
    db: Connection,
    reader: ObservationReader,
    stream: int,
    measure: Measure,
    checkpoint: Checkpoint | None,
    events: Collection[int],
) -> tuple[Checkpoint | None, ObservationPage]:
    """Return the latest checkpoint up to which the observations are what was read before, and the page after it.

    A late signal changes one measure, and a late turn outside the sample changes none.
    """
    for _ in range(MOST_PAGES_COMPARED):
        start, digest = (checkpoint.time, checkpoint.digest) if checkpoint else (-FOREVER, 0)
        page, latest, done = reader.page(measure, start), start, 0
        if len(page.observations) < FEWEST_WORTH_SKIPPING:
            break
        until, is_changed = min([page.until + 1, *(time for time in events if time >= start)]), False
        for time, stored in checkpoints.digests(db, stream, measure.name, measure.settings, start, until).items():
            end = _count_before(page.observations, time)
            if is_changed := (digest := extend_digest(digest, page.observations[done:end])) != stored:
                break
            latest, done = time, end
        if latest == start:
            break
        checkpoint = checkpoints.last_by(db, stream, measure.name, latest, measure.settings)
        page = replace(page, observations=page.observations[done:])
        if is_changed or page.is_last:
            break
    return checkpoint, page


def _events(db: Connection, stream: int, measure: Measure) -> dict[int, list[Callable[..., None]]]:
    """Return what happens to the detector besides observations, by time. Each takes the detector and the time."""
    events: dict[int, list[Callable[..., None]]] = defaultdict(list)
    for alert in alerts.read(db, stream, measure.name):
        if alert.pinned and alert.resolution != "withdrawn":
            segment = profile_of(alert.segment.items())
            events[alert.fired_at + 1].append(partial(ChangeDetector.uphold, segment=segment, since=alert.since))
        if alert.accepted_at:
            events[alert.accepted_at].append(ChangeDetector.accept)
    for time in baseline_restarts.read(db).get(measure.name, ()):
        events[time].append(ChangeDetector.restart)
    return events


def _checkpoint_times(page: ObservationPage) -> set[int]:
    count = len(page.observations)
    if not page.is_last:
        return {page.until + 1}
    return {page.observations[count - 1 - back][0].time + 1 for back in CHECKPOINTS_BEFORE_THE_END if back < count}


def _count_before(observations: Sequence[Observation], time: int) -> int:
    return bisect_left(observations, time, key=lambda observation: observation[0].time)
