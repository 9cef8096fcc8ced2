"""What the load benchmarks share: the traffic, and ways to measure a server."""

import importlib.util
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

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
