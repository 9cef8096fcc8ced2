"""Runs jobs: leases their work, keeps the leases alive, and contains their failures."""

import logging
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

from monitor.core.clock import FOREVER, SECOND
from monitor.core.errors import UnavailableError
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, PeriodicJob, Stage
from monitor.store import counters, work

log = logging.getLogger(__name__)

# Short, so that a dead process's work is soon taken over. A live one renews it.
LEASE = 15 * SECOND


def step(monitor: Monitor, job: Job, *, hurry: bool = False) -> bool:
    """Run one batch of a job, and say whether more may follow. `hurry` skips waits that only let changes gather."""
    generation.join(monitor)
    with monitor.store.read() as db:
        number = generation.generation_to_work_in(monitor, db)
    if number is None:
        return False
    with generation.working_in(number):
        return (
            _run_periodic_job(monitor, job, hurry) if isinstance(job, PeriodicJob) else _run_stage(monitor, job, hurry)
        )


def _run_stage(monitor: Monitor, job: Stage, hurry: bool) -> bool:
    leases = _claim(monitor, job.name, job.batch, early=job.gathers_for if hurry else 0, isolate=not job.calls_out)
    if leases:
        with _holding(monitor, leases):
            job.run(monitor, leases)
    return bool(leases)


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


def flush(monitor: Monitor, stage: Stage) -> None:
    """Do all the work now queued for a stage, due or not. Work that keeps arriving does not hold it up."""
    with monitor.store.write_alone() as db:
        work.make_due_now(db, stage.name)
    while True:
        with monitor.store.read() as db:
            if not work.count_due(db, stage.name, work.AT_ONCE):
                return
        if not step(monitor, stage):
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


def _run_periodic_job(monitor: Monitor, job: PeriodicJob, hurry: bool) -> bool:
    """Says whether the job has more to do at once."""
    period = job.every(monitor)
    if period is None:
        return False
    with monitor.store.read() as db:
        known = work.count_due(db, job.name, FOREVER)
    if not known:
        with monitor.store.write() as db:
            work.add_if_absent(db, job.name, (), monitor.now())
    leases = _claim(monitor, job.name, 1, early=FOREVER if hurry else 0, isolate=False)
    has_more = False
    if leases:
        with _holding(monitor, leases):
            has_more = bool(job.run(monitor))
            with monitor.store.write() as db:
                if work.finish(db, leases):
                    work.add(db, job.name, [()], monitor.now() + (0 if has_more else period))
    return has_more


def _claim(monitor: Monitor, name: str, limit: int, *, early: int, isolate: bool) -> list[work.Lease]:
    now = monitor.now()
    due_by = now + early
    with monitor.store.read() as db:
        if not work.any_claimable(db, name, now, due_by):
            return []
    with monitor.store.write() as db:
        return work.claim(db, name, now=now, due_by=due_by, until=monitor.now() + LEASE, limit=limit, isolate=isolate)


@contextmanager
def _holding(monitor: Monitor, leases: Sequence[work.Lease]) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE / SECOND / 3):
            with suppress(UnavailableError), monitor.store.write() as db:
                work.extend(db, leases, monitor.now() + LEASE)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    except UnavailableError:
        raise
    except Exception as error:
        _record_failure(monitor, leases, error)
    finally:
        done.set()


def _record_failure(monitor: Monitor, leases: Sequence[work.Lease], error: Exception) -> None:
    # The exception's message stays out of the log: it may quote a conversation.
    summary = f"{leases[0].stage} failed with {type(error).__name__}"
    log.error("%s; it will be retried\n%s", summary, "".join(traceback.format_tb(error.__traceback__)))
    with monitor.store.write() as db:
        work.retry(db, leases, work.next_try(leases[0], monitor.now()))
        counters.add_problem(db, "failed_jobs", summary, monitor.now())
