"""The process that runs the jobs."""

import gc
import logging
import multiprocessing
import signal
import threading
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from monitor.config import Config
from monitor.context import Monitor
from monitor.ingest.problems import save_refusals

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STOP_WITHIN_SECONDS = 20


def prepare_process() -> None:
    """Call it once everything long-lived is loaded."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # Batches allocate by the hundred thousand; at the default threshold, collection takes a fifth of the time.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def work(monitor: Monitor) -> None:
    """Run the jobs until SIGINT, SIGTERM or `monitor.stopping`."""
    from monitor.processes.scheduler import Scheduler

    prepare_process()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: monitor.stopping.set())
    scheduler = Scheduler(monitor)
    scheduler.start()
    while not monitor.stopping.wait(2):
        save_refusals(monitor)
    scheduler.stop()


class Sidecar:
    """A server's own worker. It is a second process so that receiving and jobs each have a core."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        # The worker stops when this pipe closes, which it does even if the server is killed.
        theirs, self._lifeline = context.Pipe(duplex=False)
        self._process = context.Process(target=_work_until_closed, args=(self._config, theirs))
        self._process.start()
        theirs.close()

    def keep_alive(self) -> None:
        if not self._process.is_alive():
            log.error("the jobs' process ended with code %s; starting another", self._process.exitcode)
            self._start()

    def close(self) -> None:
        self._lifeline.close()
        self._process.join(STOP_WITHIN_SECONDS)
        self._process.kill()  # Whatever it still holds is leased, and will be done again.
        self._process.join()


def _work_until_closed(config: Config, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with closing(Monitor.open(config)) as monitor:

        def wait_for_close() -> None:
            with suppress(EOFError):
                lifeline.recv()
            monitor.stopping.set()

        threading.Thread(target=wait_for_close, daemon=True).start()
        work(monitor)
