"""Serves a scratch store and feeds it: some days of history, then live traffic."""

import random
import threading
import time
from contextlib import closing, suppress
from math import cos, pi
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from monitor.config import Config
from monitor.core import clock
from monitor.core.clock import DAY, FOREVER, HOUR, SECOND
from monitor.demo.shop import Shop
from monitor.processes import server
from monitor.runtime.context import Monitor
from monitor.store import queues, work

HISTORY = 3 * DAY
VISITS_PER_HOUR = 30
SECONDS_BETWEEN_LIVE_VISITS = 1.5
STAGES_AFTER_SETTLING = (
    *(queues.SIGNALS, queues.SAMPLE, queues.JUDGE),
    *(queues.GROUP_FAILURES, queues.ROLL_UP, queues.DETECT),
)
LONGEST_WAIT_SECONDS = 120


def run_demo(port: int) -> None:
    """Serve the demo on a port of this machine until it is interrupted."""
    with TemporaryDirectory(prefix="turnwatch-demo-") as folder:
        loaded = threading.Event()

        def start(url: str) -> None:
            print(f"The demo is at {url}. Its traffic is generated, and its store is removed on exit (Ctrl-C).")
            print(f"Meanwhile, try: TURNWATCH_DATA_DIR={folder} turnwatch harvest --out golden.jsonl", flush=True)
            threading.Thread(target=_feed, args=[url, monitor, loaded], daemon=True).start()

        with closing(Monitor.open(Config(data_dir=Path(folder)))) as monitor:
            server.serve(monitor, "127.0.0.1", port, start, demo=loaded)


def is_caught_up(monitor: Monitor) -> bool:
    """Return whether all the traffic so far has been built into turns, judged, and checked for alerts."""
    # A trace waits some seconds to settle. Other work that is planned for later is not part of loading.
    due_by = {queues.SETTLE: FOREVER} | dict.fromkeys(STAGES_AFTER_SETTLING, monitor.now() + SECOND)
    with monitor.store.read() as db:
        return not any(work.count_due(db, stage, due) for stage, due in due_by.items())


def _feed(url: str, monitor: Monitor, loaded: threading.Event) -> None:
    started, gaps = clock.now(), random.Random(1)
    shop, visit = Shop(url, started), started - HISTORY
    with suppress(httpx.TransportError):  # The server has stopped.
        while visit < started:
            for _ in range(200):
                if visit < started:
                    shop.converse(visit)
                daylight = 1 - 0.3 * cos(2 * pi * (visit % DAY) / DAY)
                visit += int(gaps.expovariate(VISITS_PER_HOUR * daylight) * HOUR)
            shop.flush()
        # Live traffic waits, since the queues would never be empty with it.
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while time.monotonic() < deadline and not is_caught_up(monitor):
            if monitor.stopping.wait(0.5):
                return
        loaded.set()
        is_fix_reported = False
        while True:
            is_fix_reported = is_fix_reported or shop.report_fix()
            # A visit lasts up to half a minute, and must not end in the future.
            shop.converse(clock.now() - 30 * SECOND)
            shop.flush()
            time.sleep(SECONDS_BETWEEN_LIVE_VISITS)
