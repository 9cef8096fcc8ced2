"""The process that runs the jobs."""

import gc
import logging
import os
import signal
import sys
import threading
from ctypes import CDLL, c_double

from monitor.ingest.refusals import save_refusals
from monitor.pipeline import PIPELINE
from monitor.processes.scheduler import Scheduler, is_local
from monitor.processes.worker_processes import STOP_WITHIN_SECONDS
from monitor.runtime.context import Monitor
from monitor.runtime.timings import save_timings

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def prepare_process() -> None:
    """Set up logging and tune the interpreter. Call it once everything long-lived is loaded."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # Batches allocate by the hundred thousand; at the default threshold, collection takes a fifth of the time.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    # SQLite's driver gives up the interpreter at every row. Beside a busy thread, the writer waits this long each time.
    sys.setswitchinterval(0.0005)
    # Unpacking the scrubber's word lists leaves 10 MB free, which glibc keeps unless it is asked to give it back.
    if sys.platform == "linux" and (trim := getattr(CDLL(None), "malloc_trim", None)):
        trim(0)


def work(monitor: Monitor, *, only_local: bool = False, receivers_busy_until: c_double | None = None) -> None:
    """Run the jobs until SIGINT, SIGTERM or `monitor.stopping`. `only_local` leaves out chores and calls out."""
    prepare_process()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: monitor.stopping.set())
    scheduler = Scheduler(monitor, [job for job in PIPELINE if is_local(job) or not only_local], receivers_busy_until)
    scheduler.start()
    while not monitor.stopping.wait(2):
        save_counts(monitor)
    # A batch that hangs must not keep the process from stopping. Its work is leased, and will be done again.
    last_resort = threading.Timer(STOP_WITHIN_SECONDS, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()
    scheduler.stop()
    last_resort.cancel()
    save_counts(monitor)


def save_counts(monitor: Monitor) -> None:
    """Store the refusals and timings that this process has counted, unless the store has just failed."""
    if not monitor.store.has_just_failed:
        save_refusals(monitor)
        save_timings(monitor)
