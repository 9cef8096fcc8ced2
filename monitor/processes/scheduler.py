"""The clock that runs the pipeline. All its state is in the store, so any number of processes may run one."""

import logging
import threading
import time
from collections.abc import Sequence
from ctypes import c_double
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from monitor.core.errors import UnavailableError
from monitor.ingest.receiving.pressure import JobPause
from monitor.processes.work_poll import WorkPoll
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, Stage
from monitor.runtime.runner import step

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
# A busy stage yields after this long, so that the dashboard and alerts move while a backlog drains.
TIME_SLICE_SECONDS = 2
LOG_OUTAGE_EVERY_SECONDS = 30


def is_local(job: Job) -> bool:
    """Return whether a job is a stage that waits on nothing but the store."""
    return isinstance(job, Stage) and not job.calls_out


class Scheduler:
    """Runs jobs in the background. The local stages share one thread, and every other job has its own.

    In a server, the local stages pause while the receivers are busy.
    """

    def __init__(self, monitor: Monitor, jobs: Sequence[Job], receivers_busy_until: c_double | None = None) -> None:
        self._monitor, self._stopping = monitor, monitor.stopping
        busy_until = c_double() if receivers_busy_until is None else receivers_busy_until
        self._pause = JobPause(lambda: busy_until.value, monitor.stopping.wait)
        self._poll = WorkPoll(monitor, [job.name for job in jobs])
        self._logged_outage_at = -float(LOG_OUTAGE_EVERY_SECONDS)
        local = [job for job in jobs if is_local(job)]
        others = [job for job in jobs if not is_local(job) for _ in range(job.threads if isinstance(job, Stage) else 1)]
        self._clock = BackgroundScheduler(executors={"default": ThreadPoolExecutor(len(others) + 1)}, timezone="UTC")
        if local:
            self._clock.add_job(self._work, "interval", [local], seconds=TICK_SECONDS, misfire_grace_time=None)
        for job in others:
            self._clock.add_job(self._work, "interval", [[job]], seconds=1, misfire_grace_time=None)
        # It warns of every tick that finds its job still busy, which is normal here.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)

    def start(self) -> None:
        """Start running the jobs."""
        self._clock.start()
        threading.Thread(target=self._follow_clock, name="clock-steps", daemon=True).start()

    def stop(self) -> None:
        """Start no more batches, and wait for those in hand."""
        self._stopping.set()
        self._clock.shutdown()

    def _follow_clock(self) -> None:
        """Run overdue ticks now if the wall clock was set back, since APScheduler plans them by that clock."""
        while not self._stopping.wait(1):
            now = datetime.now(UTC)
            for tick in self._clock.get_jobs():
                if (tick.next_run_time - now).total_seconds() > 2 and not self._stopping.is_set():
                    tick.modify(next_run_time=now)

    def _work(self, jobs: Sequence[Job]) -> None:
        while sum(self._run_time_slice(job) for job in jobs):
            pass
        if is_local(jobs[0]):
            self._pause.caught_up()

    def _step(self, job: Job) -> bool:
        if is_local(job):
            self._pause.wait()
        if self._stopping.is_set() or not self._poll.is_worth_a_step(job.name):
            return False
        worked = step(self._monitor, job)
        self._poll.note_step(job.name, worked=worked)
        return worked

    def _run_time_slice(self, job: Job) -> bool:
        worked, deadline = False, time.monotonic() + TIME_SLICE_SECONDS
        try:
            while time.monotonic() < deadline and self._step(job):
                worked = True
        except UnavailableError as error:
            if time.monotonic() - self._logged_outage_at > LOG_OUTAGE_EVERY_SECONDS:
                self._logged_outage_at = time.monotonic()
                log.warning("%s; jobs will go on when it is back", error)
            self._stopping.wait(0.5 if is_local(job) else 2)
        return worked
