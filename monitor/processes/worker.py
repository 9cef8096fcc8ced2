"""The process that runs the jobs."""

import gc
import logging
import signal
import sys

from monitor.ingest.refusals import save_refusals
from monitor.processes.scheduler import Scheduler
from monitor.runtime.context import Monitor

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def prepare_process() -> None:
    """Call it once everything long-lived is loaded."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # Batches allocate by the hundred thousand; at the default threshold, collection takes a fifth of the time.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    # SQLite's driver gives up the interpreter at every row. Beside a busy thread, the writer waits this long each time.
    sys.setswitchinterval(0.0005)


def work(monitor: Monitor, *, only_local: bool = False) -> None:
    """Run the jobs until SIGINT, SIGTERM or `monitor.stopping`. `only_local` leaves out chores and calls out."""
    prepare_process()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: monitor.stopping.set())
    scheduler = Scheduler(monitor, only_local=only_local)
    scheduler.start()
    while not monitor.stopping.wait(2):
        save_refusals(monitor)
    scheduler.stop()
