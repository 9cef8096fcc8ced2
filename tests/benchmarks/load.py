"""What the load benchmarks share: the traffic, and ways to measure a server."""

import importlib.util
import json
import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support.needs import SHARED
from tests.support.processes import family_of

_spec = importlib.util.spec_from_file_location("traffic", SHARED / "tools" / "traffic.py")
traffic = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(traffic)


def send(url, bodies, headers=None, connections=2):
    """Returns the seconds until all were acknowledged."""
    started = time.monotonic()
    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(lambda body: traffic.post(url, body, headers or {}), bodies))
    return time.monotonic() - started


def megabytes_used(pid):
    """The proportional set size of a process and all its descendants."""
    rollups = (Path(f"/proc/{own}/smaps_rollup").read_text() for own in family_of(pid))
    return sum(int(rollup.partition("Pss:")[2].split()[0]) for rollup in rollups) / 1024


def folder_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def cpu_seconds(pid):
    """The CPU time of a process and all its descendants, including those that have ended."""
    ticks = 0
    for own in family_of(pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{own}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def show(name, figures):
    rounded = {key: round(value, 2) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"run": name} | rounded), flush=True)


class LockWaits:
    """Asks PostgreSQL 25 times a second which processes wait for a lock, in any of their threads.

    The processes are told apart by PGAPPNAME.
    """

    QUERY = """SELECT application_name, wait_event, left(query, 70) FROM pg_stat_activity
        WHERE wait_event_type = 'Lock' AND application_name = ANY(%s)"""

    def __init__(self, database_url, names):
        self._url, self._names, self._done = database_url, list(names), threading.Event()
        self._thread = threading.Thread(target=self._sample)
        self._looks = self._waiting = 0
        self.statements = Counter()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _sample(self):
        with psycopg.connect(self._url, autocommit=True) as db:
            while not self._done.wait(0.04):
                rows = db.execute(self.QUERY, [self._names]).fetchall()
                self._looks += len(self._names)
                self._waiting += len({name for name, _, _ in rows})
                self.statements.update(f"{kind}: {' '.join(query.split())}" for _, kind, query in rows)

    @property
    def percent(self):
        """The share of their time that the processes have spent waiting."""
        return 100 * self._waiting / self._looks
