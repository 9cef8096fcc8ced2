"""A thread that records in the store that this process is alive, and raises an alert when the store is down."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from monitor.alerts.self_monitoring.store_outage import StoreOutageAlert
from monitor.core.errors import UnavailableError
from monitor.runtime import generation
from monitor.runtime.context import Monitor

log = logging.getLogger(__name__)

PERIOD_SECONDS = 5


@contextmanager
def watchdog(monitor: Monitor, role: str) -> Iterator[None]:
    """Run the watchdog while the code inside runs. `role` is the command's name, for the status."""
    done, outage = threading.Event(), StoreOutageAlert(monitor)

    def watch() -> None:
        while not done.is_set():
            try:
                with suppress(UnavailableError):
                    generation.report_alive(monitor, role)
                outage.check()
            except Exception:
                log.exception("the watchdog failed; it will try again")
            done.wait(PERIOD_SECONDS)

    thread = threading.Thread(target=watch, name="watchdog", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(1)
        if not monitor.store.has_just_failed:
            with suppress(UnavailableError):
                generation.report_stopped(monitor)
