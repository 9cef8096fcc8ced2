"""The store, and what it says has gone wrong."""

import shutil
from collections.abc import Iterator

from monitor.diagnostics.doctor.finding import Finding
from monitor.diagnostics.status import status
from monitor.runtime.context import Monitor

LOW_DISK_BYTES = 2**30


def examine(monitor: Monitor) -> Iterator[Finding]:
    with monitor.store.write():
        pass
    now = status(monitor)
    place = "PostgreSQL" if monitor.store.is_postgres else f"SQLite in {monitor.config.data_dir}"
    yield Finding("ok", "store", f"{place}: {now['turns']:,} turns, {now['spans']:,} spans, backlog {now['backlog']:,}")
    if not monitor.store.is_postgres and (free := shutil.disk_usage(monitor.config.data_dir).free) < LOW_DISK_BYTES:
        yield Finding(
            "warning", "store", f"only {free >> 20} MiB of disk is free; add space or set retention.text_days"
        )
    for problem in now["problems"]:
        message = f"{problem['count']:,} so far, the last at {problem['last_time'][:19]}Z: {problem['detail']}"
        yield Finding("warning", problem["name"].replace("_", " "), message)
