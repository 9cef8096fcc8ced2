"""Compares costs in a quiet and a busy hour: `python -m tests.benchmarks.busy_hour [--postgres] [--turns N]`.

It fills one store with 2,000 turns in the last hour and another with 60,000, and runs every job on them. Each figure is
the median CPU time of this process, so on PostgreSQL it leaves out the server's. It exits 1 if a target is missed.
"""

import argparse
import gc
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path

from monitor import pipeline
from monitor.core.clock import HOUR, MINUTE, SECOND, iso
from monitor.runtime import runner
from monitor.store import failures, queues
from monitor.store.sampled_turns import level_of
from tests.benchmarks.fill import fill
from tests.support import postgres
from tests.support.watch import NOW, Watch

QUIET, REPEATS = 2000, 3
ONE_MORE, ONE_FAILING = "one more turn", "one more failing turn"
SIGNAL, LATE, LATE_IN_SAMPLE = (
    f"detection, 10 minutes late: {what}" for what in ("a signal", "a turn", "a sampled turn")
)
TARGETS = {ONE_MORE: 100, "/?since=1h": 150, "/metrics": 150, SIGNAL: 300, LATE: 300, LATE_IN_SAMPLE: 300}
PAGES = ("/?since=1h", "/metrics", "/failures?since=1h", "/alerts", "/compare", "/api/v1/status", "/api/v1/categories")
STAGES = {stage.name: stage for stage in pipeline.STAGES}
SESSIONS = count()


def cpu_ms(action):
    start = time.process_time()
    action()
    return 1000 * (time.process_time() - start)


def run_stages(watch, names):
    for name in names:
        while runner.step(watch.monitor, STAGES[name], hurry=True):
            pass


def send(watch, age=0, **fields):
    turn = {"time": iso(watch.now - age), "session_id": f"new{next(SESSIONS)}", "input": "Hi", "output": "Hello."}
    watch.post("turns", turn | {"latency_ms": 900, "cost_usd": 0.0001} | fields)


def one_more_turn(watch, **fields):
    """From its request until no stage has work left."""
    return cpu_ms(lambda: (send(watch, **fields), run_stages(watch, STAGES)))


def late_turn(watch, *, in_sample):
    names = (f"new{number}" for number in SESSIONS)
    session = next(name for name in names if (level_of(name, "") >= 5 if in_sample else level_of(name, "") == 0))
    send(watch, age=10 * MINUTE, session_id=session)
    return detection(watch)


def late_signal(watch):
    period = {"since": iso(watch.now - 10 * MINUTE - 5 * SECOND), "until": iso(watch.now - 9 * MINUTE)}
    turns = watch.http.get("/api/v1/turns", params=period | {"limit": 80}).json()["items"]
    turn = max(turns, key=lambda turn: (not turn["signals"], level_of(turn["session_id"], turn["id"])))
    watch.post("feedback", {"turn_id": turn["id"], "name": "thumbs", "value": 0})
    return detection(watch)


def detection(watch):
    """Of every measure: the checks, and signals, latency and cost, which the periodic alert work queues."""
    run_stages(watch, [name for name in STAGES if name != queues.DETECT])
    runner.step(watch.monitor, next(job for job in pipeline.PIPELINE if job.name == "patrol"), hurry=True)
    return cpu_ms(partial(run_stages, watch, [queues.DETECT]))


def page(watch, path):
    return cpu_ms(lambda: watch.http.get(path).raise_for_status())


def prepare(watch, turns):
    watch.now = NOW + HOUR - 2 * MINUTE
    fill(watch.monitor, turns, HOUR - 2 * MINUTE)
    with watch.monitor.store.write() as db:
        queues.regroup(db, failures.failed_between(db, 0, turns), watch.now)
    send(watch)
    watch.run()
    if watch.monitor.store.is_postgres:
        with watch.monitor.store.write() as db:
            db.exec_driver_sql("ANALYZE")


def measure(folder, turns, database_url):
    with closing(Watch(folder, database_url=database_url)) as watch:
        prepare(watch, turns)
        gc.freeze()
        costs = {ONE_MORE: one_more_turn, ONE_FAILING: partial(one_more_turn, error="time-out"), SIGNAL: late_signal}
        costs |= {LATE: partial(late_turn, in_sample=False), LATE_IN_SAMPLE: partial(late_turn, in_sample=True)}
        costs |= {path: partial(page, path=path) for path in PAGES}
        return {name: statistics.median(cost(watch) for _ in range(REPEATS)) for name, cost in costs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60_000)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    gc.set_threshold(50_000, 10, 10)  # As `serve` does.
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(postgres.running()) if arguments.postgres else None
        quiet, busy = (measure(folder / str(n), n, server and server.new_database()) for n in (QUIET, arguments.turns))
    targets = TARGETS | {ONE_MORE: min(TARGETS[ONE_MORE], 2 * quiet[ONE_MORE])}
    print(f"{'turns in the hour':44}{QUIET:10,}{arguments.turns:10,}")
    for name, took in busy.items():
        target = f"  target {targets[name]:.0f}" if name in targets else ""
        print(f"{name:44}{quiet[name]:7.0f} ms{took:7.0f} ms{target}")
    return int(any(busy[name] > target for name, target in targets.items()))


if __name__ == "__main__":
    sys.exit(main())
