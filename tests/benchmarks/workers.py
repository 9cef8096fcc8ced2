"""The share of their time that workers on PostgreSQL spend waiting for locks, as they drain one project's backlog.

    python -m tests.benchmarks.workers [--workers 1 4] [--turns 28000] [--model-judge]

Each number of workers gets the same traces in a new database, and all must give the same report, with no deadlock.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from monitor.core import clock
from monitor.runtime import generation
from monitor.store import queues, work
from tests.benchmarks.load import LockWaits, cpu_seconds, show, traffic
from tests.support import postgres, servers
from tests.support.processes import Cli, eventually
from tests.support.side_by_side import assert_rollups_equal_a_rebuild, count_deadlocks
from tests.support.watch import Watch


def build(total):
    bodies, built = [], 0
    while built < total:
        more, turns, _ = traffic.build(total - built, seed=built)
        bodies, built = bodies + more, built + turns
    return bodies


def drain(bodies, count, url, judging):
    # No trace is due until all the workers are ready.
    settings = {"database_url": url, "key": "one for all", "ingest": {"settle_seconds": 3600}} | judging
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cli, watch = stack.enter_context(closing(Cli(folder))), stack.enter_context(closing(Watch(folder, **settings)))
        watch.monitor.now, store = clock.now, watch.monitor.store
        cli.configure(**settings)
        for body in bodies:
            watch.send_otlp(body).raise_for_status()
        names, workers = [f"worker{n}" for n in range(count)], []
        for name in names:
            cli.env["PGAPPNAME"] = name
            workers.append(cli.start("worker"))

        def are_ready():
            with store.read() as db:
                return len(generation.live_processes(db, clock.now())) == count

        def is_drained():
            time.sleep(0.9)
            return watch.status()["backlog"] == 0

        eventually(are_ready, 300)
        with store.write_alone() as db:
            db.exec_driver_sql("ANALYZE")
            work.make_due_now(db, queues.SETTLE)
        started = time.monotonic()
        with LockWaits(url, names) as waits:
            eventually(is_drained, 3600)
        seconds, turns = time.monotonic() - started, watch.status()["turns"]
        cpu = [round(cpu_seconds(process.pid)) for process, _ in workers]
        cli.close()
        figures = {"turns": turns, "turns_per_s": turns / seconds, "lock_wait_percent": waits.percent}
        show(f"{count} workers", figures | {"deadlocks": count_deadlocks(url), "cpu_s_of_each": cpu})
        for statement, looks in waits.statements.most_common(6):
            print(f"    waited in {looks} looks for {statement}")
        assert not count_deadlocks(url) and "failed_jobs" not in watch.problems(), [x.read_text() for _, x in workers]
        assert_rollups_equal_a_rebuild(store)
        # What is drawn for a model judge depends on how fast the turns came.
        return [row for row in watch.items("report", by="tag") if row["judge"] != "right"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--turns", type=int, default=28_000)
    parser.add_argument("--model-judge", action="store_true", help="also have a scripted model judge a sample")
    options = parser.parse_args()
    bodies = build(options.turns)
    with postgres.running(fsync=True) as server, servers.ScriptedModel() as model:
        judges = [{"check": "answered"}, {"name": "right", "question": "Is it right?"}]
        judging = {"models": model.models, "judges": judges, "failure_modes": {"model": None}}
        first, *others = (
            drain(bodies, count, server.new_database(), judging if options.model_judge else {})
            for count in options.workers
        )
    assert first and all(report == first for report in others)


if __name__ == "__main__":
    main()
