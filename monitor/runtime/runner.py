"""Runs jobs: leases their work, keeps the leases alive, and contains their failures."""

import logging
import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

from monitor.core.clock import FOREVER, SECOND
from monitor.core.errors import UnavailableError
from monitor.runtime import generation, user_checks
from monitor.runtime.clock_steps import follow_clock
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, PeriodicJob, Stage
from monitor.runtime.timings import note_idle, note_lag, note_timing, save_timings
from monitor.store import Connection, counters, job_timings, work
from monitor.store.engine import DamagedStoreError, WriteConflictError

log = logging.getLogger(__name__)

# Short, so that a dead process's work is soon taken over. A live one renews it.
LEASE = 15 * SECOND
# A batch that hangs must pass to another process in the end. Jobs that call out have deadlines of their own.
LONGEST_LOCAL_BATCH_SECONDS = 30 * 60


def step(monitor: Monitor, job: Job, *, hurry: bool = False) -> bool:
    """Run one batch of a job, and return whether more may follow. `hurry` skips waits that only let changes gather.

    It does nothing if this process's configuration is outdated and a process with the current one is alive.
    """
    generation.join(monitor)
    follow_clock(monitor)
    if isinstance(job, PeriodicJob):
        return _run_periodic_job(monitor, job, hurry)
    return _run_stage(monitor, job, early=job.gathers_for if hurry else 0)


def run_once(monitor: Monitor, jobs: Sequence[Job]) -> None:
    """Settle all that is stored, and run every job until no work is left that can be done now."""
    stages = [job for job in jobs if isinstance(job, Stage)]
    for source in takewhile(lambda job: isinstance(job, PeriodicJob), jobs):
        while step(monitor, source, hurry=True):
            pass
    _drain(monitor, stages)
    for job in jobs[jobs.index(stages[0]) :]:
        while isinstance(job, PeriodicJob) and step(monitor, job, hurry=True):
            pass
    _drain(monitor, stages)
    save_timings(monitor)


def flush(monitor: Monitor, stage: Stage) -> None:
    """Do all the work now queued for a stage, due or not. Work that keeps arriving does not hold it up.

    It is for commands that need the work done, so it runs whatever the generation, and starts no new one.
    """
    with monitor.store.write_alone() as db:
        work.make_due_now(db, stage.name)
    while True:
        with monitor.store.read() as db:
            if not work.count_due(db, stage.name, work.AT_ONCE):
                return
        if not _run_stage(monitor, stage, early=0, even_if_outdated=True):
            with monitor.store.read() as db:
                if not work.any_running(db, [stage.name], monitor.now()):
                    return
            time.sleep(0.2)


def _drain(monitor: Monitor, stages: Sequence[Stage]) -> None:
    while True:
        # Always the earliest stage with work, so that later ones see whole data.
        if any(step(monitor, stage, hurry=True) for stage in stages):
            continue
        with monitor.store.read() as db:
            if not work.any_running(db, [stage.name for stage in stages], monitor.now()):
                return
        time.sleep(0.2)


def _run_stage(monitor: Monitor, stage: Stage, *, early: int, even_if_outdated: bool = False) -> bool:
    redo_queue = f"{stage.name}.redo"
    with monitor.store.read() as db:
        now = monitor.now()
        has_work = _has_work(monitor, db, stage.name, now + early)
        has_redo = stage.redo_if_outdated and work.any_claimable(db, redo_queue, now, FOREVER)
        if not has_work and not (has_redo and generation.is_current(monitor, db)):
            note_idle(monitor, stage.name)
            return False
        if not even_if_outdated and generation.should_stand_by(monitor, db):
            return False
    if has_redo:
        with monitor.store.write() as db:
            if generation.is_current(monitor, db):
                work.move(db, redo_queue, stage.name, now, stage.batch)
    number, leases = _claim(monitor, stage.name, now + early, stage.batch, isolate=True)
    if not leases:
        return False
    with generation.working_in(number), _running(monitor, stage, leases):
        stage.run(monitor, leases)
        if stage.redo_if_outdated:
            _queue_redo_if_outdated(monitor, redo_queue, leases)
    return True


def _queue_redo_if_outdated(monitor: Monitor, redo_queue: str, leases: Sequence[work.Lease]) -> None:
    with monitor.store.read() as db:
        if generation.has_current_configuration(monitor, db):
            return
    with monitor.store.write() as db:
        work.add(db, redo_queue, [lease.key for lease in leases], monitor.now())


def _run_periodic_job(monitor: Monitor, job: PeriodicJob, hurry: bool) -> bool:
    """Run the job if it is due, and return whether it has more to do at once."""
    period = job.every(monitor)
    if period is None:
        return False
    due_by = FOREVER if hurry else monitor.now()
    with monitor.store.read() as db:
        is_known = work.count_due(db, job.name, FOREVER)
        if (is_known and not _has_work(monitor, db, job.name, due_by)) or generation.should_stand_by(monitor, db):
            return False
    if not is_known:
        with monitor.store.write_side_by_side() as db:
            work.add_if_absent(db, job.name, (), min(due_by, monitor.now()))
    number, leases = _claim(monitor, job.name, due_by, 1, isolate=False)
    has_more = False
    if leases:
        with generation.working_in(number), _running(monitor, job, leases):
            has_more = bool(job.run(monitor))
            with monitor.store.write_unlocked() as db:
                if work.finish(db, leases):
                    work.add(db, job.name, [()], monitor.now() + (0 if has_more else period))
    return has_more


def _interrupted_batches(_monitor: Monitor) -> deque[Sequence[work.Lease]]:
    """Make the list of batches that an outage of the store cut short, whose leases could not be given back."""
    return deque()


def _give_back_interrupted(monitor: Monitor) -> None:
    """Left to expire, their leases would count as failed, and a long outage would set good rows aside."""
    interrupted = monitor.once(_interrupted_batches)
    while interrupted:
        try:
            batch = interrupted.pop()
        except IndexError:
            return  # Another thread took the last.
        try:
            with monitor.store.write_side_by_side() as db:
                work.retry(db, batch, work.next_try(batch[0], monitor.now()))
        except UnavailableError:
            interrupted.append(batch)
            raise


def _has_work(monitor: Monitor, db: Connection, name: str, due_by: int) -> bool:
    return bool(monitor.once(_interrupted_batches)) or work.any_claimable(db, name, monitor.now(), due_by)


def _claim(monitor: Monitor, name: str, due_by: int, limit: int, *, isolate: bool) -> tuple[int, list[work.Lease]]:
    """Lease a batch, and return it after the number of the generation in which it begins."""
    _give_back_interrupted(monitor)
    with monitor.store.write_unlocked() as db:
        now = monitor.now()
        leases = work.claim(db, name, now=now, due_by=due_by, until=now + LEASE, limit=limit, isolate=isolate)
        # Read after the claim, so that work which a new generation queued is never done in the one before.
        return generation.current_number(db), leases


@contextmanager
def _running(monitor: Monitor, job: Job, leases: Sequence[work.Lease]) -> Iterator[None]:
    """Keep a batch's leases alive while the code inside runs, time it, and record its failure."""
    done, started, succeeded = threading.Event(), time.monotonic(), False
    is_local = isinstance(job, Stage) and not job.calls_out
    renew_until = started + (LONGEST_LOCAL_BATCH_SECONDS if is_local else math.inf)

    def renew() -> None:
        while not done.wait(LEASE / SECOND / 3) and time.monotonic() < renew_until:
            with suppress(UnavailableError), monitor.store.write_unlocked() as db:
                work.extend(db, leases, monitor.now() + LEASE)

    note_lag(monitor, job.name, min(lease.due for lease in leases))
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
        succeeded = True
    except WriteConflictError as error:
        log.warning("a batch of %s will be done again, since %s", job.name, error)
        monitor.once(_interrupted_batches).append(leases)
        _give_back_interrupted(monitor)
    except Exception as error:
        # Damage may touch one row alone, so it is handled like a bad row.
        if isinstance(error, UnavailableError) and not isinstance(error, DamagedStoreError):
            monitor.once(_interrupted_batches).append(leases)
            raise
        _record_failure(monitor, leases, error, at_once=is_local and len(leases) > 1)
    finally:
        done.set()
        duration = int((time.monotonic() - started) * SECOND)
        note_timing(monitor, job.name, job_timings.DURATION, duration, succeeded=succeeded)
    _record_stopped_checks(monitor)


def _record_failure(monitor: Monitor, leases: Sequence[work.Lease], error: Exception, *, at_once: bool) -> None:
    # The exception's message stays out of the log: it may quote a conversation.
    summary = f"{leases[0].stage} failed with {type(error).__name__}"
    if leases[0].attempts == 1 or not at_once:
        log.error("%s; it will be retried\n%s", summary, "".join(traceback.format_tb(error.__traceback__)))
    with monitor.store.write() as db:
        now = monitor.now()
        # The good rows of a batch should not wait while the bad one is looked for.
        work.fail(db, leases, now if at_once else work.next_try(leases[0], now))
        counters.add_problem(db, "failed_jobs", summary, now)


def _record_stopped_checks(monitor: Monitor) -> None:
    if stopped := user_checks.take_stopped():
        with monitor.store.write() as db:
            for reason, count in stopped.items():
                counters.add_problem(db, "stopped_checks", reason, monitor.now(), count)
