"""The clock that runs the pipeline. All its state is in the store, so any number of processes may run one."""

import logging
import time
from collections.abc import Sequence

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from monitor.core.errors import UnavailableError
from monitor.pipeline import PIPELINE
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, Stage
from monitor.runtime.runner import step

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
# A busy stage yields after this long, so that the dashboard and alerts move while a backlog drains.
TURN_SECONDS = 2


class Scheduler:
    def __init__(self, monitor: Monitor, *, only_local: bool) -> None:
        self._monitor = monitor
        self._stopping = monitor.stopping
        local = [job for job in PIPELINE if isinstance(job, Stage) and not job.calls_out]
        others = [job for job in PIPELINE if job not in local and not only_local]
        self._clock = BackgroundScheduler(executors={"default": ThreadPoolExecutor(len(others) + 1)}, timezone="UTC")
        self._clock.add_job(self._work, "interval", [local], seconds=TICK_SECONDS, misfire_grace_time=None)
        for job in others:
            self._clock.add_job(self._work, "interval", [[job]], seconds=1, misfire_grace_time=None)
        # It warns of every tick that finds its job still busy, which is normal here.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)

    def start(self) -> None:
        self._clock.start()

    def stop(self) -> None:
        """Let the batches in hand finish."""
        self._stopping.set()
        self._clock.shutdown()

    def _work(self, jobs: Sequence[Job]) -> None:
        try:
            while sum(self._take_turn(job) for job in jobs):
                pass
        except UnavailableError as error:
            log.warning("%s; jobs will go on when it is back", error)
            self._stopping.wait(2)

    def _take_turn(self, job: Job) -> bool:
        worked, deadline = False, time.monotonic() + TURN_SECONDS
        while time.monotonic() < deadline and not self._stopping.is_set() and step(self._monitor, job):
            worked = True
        return worked
