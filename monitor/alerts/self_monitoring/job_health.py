"""Decides whether each job is keeping up, falling behind or stuck."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from monitor.core.clock import MINUTE
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, Stage
from monitor.store import Connection, job_timings, state, work

OVERDUE_SINCE = "jobs_overdue_since"
OVERDUE_AFTER = MINUTE
STUCK_AFTER = 5 * MINUTE
SLOW_JOB_STUCK_AFTER = 15 * MINUTE
"""For periodic jobs and stages that call out, whose batches may rightly take minutes."""
BEHIND_AFTER = 15 * MINUTE

JobState = Literal["ok", "behind", "stuck"]


@dataclass(frozen=True, slots=True)
class JobHealth:
    """How one job is doing. `lag` is how long its oldest work has waited, in microseconds."""

    name: str
    state: JobState
    lag: int
    set_aside: int

    @property
    def trouble(self) -> str | None:
        """A sentence about a job that is stuck or behind, or None."""
        minutes = self.lag // MINUTE
        if self.state == "stuck":
            return f"The job '{self.name}' is stuck: work has waited {minutes:,} minutes, and none is being finished"
        if self.state == "behind":
            return f"The job '{self.name}' is falling behind: its oldest work has waited {minutes:,} minutes"
        return None


def read_job_health(monitor: Monitor, db: Connection, jobs: Sequence[Job]) -> list[JobHealth]:
    """Return the health of each job that is switched on.

    A due time alone does not say how long work has waited: imported turns are due in the past, and the judges' queue
    is ordered by rank. So a wait counts only from when `record_overdue_jobs` first saw it.
    """
    now, overdue_since, successes = monitor.now(), state.get(db, OVERDUE_SINCE) or {}, job_timings.last_successes(db)
    found = []
    for job in _switched_on(monitor, jobs):
        due = work.oldest_due(db, job.name, now)
        lag = 0 if due is None else max(0, now - max(due, overdue_since.get(job.name, now) - OVERDUE_AFTER))
        is_local = isinstance(job, Stage) and not job.calls_out
        job_state: JobState = "ok"
        if min(lag, now - successes.get(job.name, 0)) >= (STUCK_AFTER if is_local else SLOW_JOB_STUCK_AFTER):
            job_state = "stuck"
        elif is_local and lag >= BEHIND_AFTER:  # Judges and channels that are behind have alerts of their own.
            job_state = "behind"
        found.append(JobHealth(job.name, job_state, lag, work.count_set_aside(db, job.name)))
    return found


def record_overdue_jobs(monitor: Monitor, db: Connection, jobs: Sequence[Job]) -> None:
    """Note since when each job has had overdue work, and forget the jobs that have caught up."""
    now, before = monitor.now(), state.get(db, OVERDUE_SINCE) or {}
    oldest = {job.name: work.oldest_due(db, job.name, now) for job in _switched_on(monitor, jobs)}
    overdue = [name for name, due in oldest.items() if due is not None and now - due >= OVERDUE_AFTER]
    state.put(db, OVERDUE_SINCE, {name: min(before.get(name, now), now) for name in overdue})


def _switched_on(monitor: Monitor, jobs: Sequence[Job]) -> list[Job]:
    return [job for job in jobs if isinstance(job, Stage) or job.every(monitor) is not None]
