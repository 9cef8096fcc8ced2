"""Checks that the store is undamaged and accepts writes, and reports the problems recorded in it."""

import shutil
from collections.abc import Iterator

from monitor.core.errors import UnavailableError
from monitor.core.projects import ALL_PROJECTS
from monitor.diagnostics.doctor.finding import Finding
from monitor.diagnostics.status import status
from monitor.runtime.context import Monitor
from monitor.store import health, sqlite_files

LOW_DISK_BYTES = 2**30
SERIOUS_PROBLEMS = ("store_unavailable", "stuck_jobs", "work_set_aside")


def examine(monitor: Monitor) -> Iterator[Finding]:
    """Check SQLite's whole file, try a large write, and report the status's problems."""
    store = monitor.store
    try:
        if not store.is_postgres:
            sqlite_files.check_integrity(store)
        health.try_write(store, large=True)
    except UnavailableError as error:
        yield Finding("problem", "store", str(error))
        return
    now = status(monitor, ALL_PROJECTS)
    place = "PostgreSQL" if store.is_postgres else f"SQLite in {monitor.config.data_dir}"
    yield Finding("ok", "store", f"{place}: {now['turns']:,} turns, {now['spans']:,} spans, backlog {now['backlog']:,}")
    if not store.is_postgres and (free := shutil.disk_usage(monitor.config.data_dir).free) < LOW_DISK_BYTES:
        yield Finding(
            "warning", "store", f"only {free >> 20} MiB of disk is free; add space or set retention.text_days"
        )
    for problem in now["problems"]:
        message = f"{problem['count']:,} so far, the last at {problem['last_time'][:19]}Z: {problem['detail']}"
        is_serious = problem["name"] in SERIOUS_PROBLEMS
        yield Finding("problem" if is_serious else "warning", problem["name"].replace("_", " "), message)
