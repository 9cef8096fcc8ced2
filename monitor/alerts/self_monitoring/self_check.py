"""The job that raises and resolves `monitor` alerts about jobs and channels, and pings the heartbeat URL."""

from collections.abc import Iterator, Sequence

import httpx

from exporters.http import HttpError, get
from monitor.alerts.notification.channels import channels_of
from monitor.alerts.raising import raise_alert, resolve_alert
from monitor.alerts.self_monitoring import store_outage
from monitor.alerts.self_monitoring.job_health import JobHealth, read_job_health, record_overdue_jobs
from monitor.core.clock import MINUTE, SECOND
from monitor.runtime.context import Monitor
from monitor.runtime.generation import is_current
from monitor.runtime.jobs import Job
from monitor.runtime.timings import save_timings
from monitor.store import Connection, alerts, counters, notices
from monitor.store.alerts import NO_STREAM
from monitor.store.locks import Lock

NAME = "self_check"
# The next run is timed from the end of this one, and starts on a tick. Pings must still be at most a minute apart.
PERIOD = MINUTE - 2 * SECOND
CHANNEL_FAILING_AFTER = 10 * MINUTE
KIND = store_outage.KIND


def check_self(monitor: Monitor, jobs: Sequence[Job]) -> None:
    """Bring the `monitor` alerts up to date, and ping the heartbeat URL unless a job is stuck."""
    save_timings(monitor)
    jobs = [job for job in jobs if job.name != NAME]
    with monitor.store.write_side_by_side(Lock.ALERTS) as db:
        record_overdue_jobs(monitor, db, jobs)
        health = read_job_health(monitor, db, jobs)
        troubles = dict([*_job_troubles(health), *_channel_troubles(monitor, db)])
        for key, summary in troubles.items():
            raise_alert(monitor, db, KIND, key, summary)
        firing = {
            a.measure.removeprefix(f"{KIND}:")
            for a in alerts.read(db, NO_STREAM)
            if a.kind == KIND and a.state == "firing"
        }
        # A newer configuration may have jobs and channels that this one does not know.
        if is_current(monitor, db):
            for key in firing - troubles.keys() - {store_outage.KEY}:
                resolve_alert(monitor, db, KIND, key)
    if not any(job.state == "stuck" for job in health):
        _ping_heartbeat(monitor)


def _job_troubles(health: Sequence[JobHealth]) -> Iterator[tuple[str, str]]:
    for job in health:
        if job.trouble:
            yield f"job:{job.name}", job.trouble
        if job.set_aside:
            summary = f"The job '{job.name}' keeps failing on some work, and has set it aside; see the Status page"
            yield f"set_aside:{job.name}", summary


def _channel_troubles(monitor: Monitor, db: Connection) -> Iterator[tuple[str, str]]:
    firing = {alert.measure for alert in alerts.read(db, NO_STREAM) if alert.state == "firing"}
    for name in channels_of(monitor):
        first, last_done = next(iter(notices.waiting(db, name, 1)), None), notices.last_done(db, name)
        key = f"channel:{name}"
        if first and first.error and monitor.now() - first.time >= CHANNEL_FAILING_AFTER:
            yield key, f"Notices do not reach the channel '{name}': {first.error}"
        elif last_done and last_done.error:
            yield key, f"A notice to the channel '{name}' was given up: {last_done.error}"
        elif first and first.error and f"{KIND}:{key}" in firing:
            yield key, f"Notices do not reach the channel '{name}': {first.error}"


def _ping_heartbeat(monitor: Monitor) -> None:
    if not (url := monitor.config.alerts.heartbeat_url):
        return
    try:
        with httpx.Client() as client:
            get(client, "the heartbeat URL", str(url.get_secret_value()))
    except HttpError as error:
        with monitor.store.write() as db:
            counters.add_problem(db, "failed_heartbeats", f"{error}; check alerts.heartbeat_url", monitor.now())
