"""Times requests while a day of turns expires: `python -m tests.benchmarks.expiry [--postgres] [--turns N]`.

It fills a store with turns that arrived three days ago, starts `serve` with `turn_days: 2`, and sends a turn ten times
a second until they are gone, and then for a while longer. It exits 1 if a request took over a second during the expiry.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from monitor.core.clock import DAY, SECOND, iso
from monitor.store import counters
from tests.benchmarks.fill import fill
from tests.support import postgres
from tests.support.processes import Cli
from tests.support.watch import Watch

TARGET_SECONDS, REQUESTS_AFTERWARDS = 1, 40


def timed_request(server):
    time.sleep(0.1)
    start = time.monotonic()
    server.http.post("/api/v1/turns", json={"input": f"Hello at {start}", "output": "Hi."}).raise_for_status()
    return time.monotonic() - start


def deleted_turns(watch):
    with watch.monitor.store.read() as db:
        counter = counters.read(db).get("deleted_turns")
    return counter.total if counter else 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=30_000)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres.running(fsync=True)).new_database() if arguments.postgres else None
        watch = stack.enter_context(closing(Watch(folder / "data", database_url=url)))
        watch.now = int(time.time() * SECOND) - 3 * DAY
        fill(watch.monitor, arguments.turns, DAY)
        watch.run()
        before = watch.items("report", until=iso(watch.now + DAY))

        cli = stack.enter_context(closing(Cli(folder)))
        cli.configure(database_url=url, retention={"turn_days": 2})
        server, during = cli.serve(), []
        started = time.monotonic()
        timed_request(server)  # The first request loads the scrubber.
        while deleted_turns(watch) < arguments.turns:
            during.append(timed_request(server))
        seconds = time.monotonic() - started
        afterwards = [timed_request(server) for _ in range(REQUESTS_AFTERWARDS)]
        server.drained()
        assert server.items("report", until=iso(watch.now + DAY)) == before, "the report changed"
    print(f"{arguments.turns:,} turns expired in {seconds:.0f} s, and the report is unchanged")
    for name, took in (("during", during), ("afterwards", afterwards)):
        print(f"{len(took):5} requests {name}: median {statistics.median(took):.3f} s, longest {max(took):.3f} s")
    return int(max(during) > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
