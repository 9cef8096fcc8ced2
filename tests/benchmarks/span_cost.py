"""CPU and bytes for one span until it is judged and counted, by job, in one process on SQLite.

    python -m tests.benchmarks.span_cost [--beside CHECKOUT] [--turns 3000] [--profile FILE]

`--beside` names a checkout of another release. The two take turns request by request, so that a change in the machine's
speed affects both alike. The first request of each only warms it up.
"""

import argparse
import cProfile
import gc
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

REQUESTS_PER_RUN_OF_THE_JOBS = 4


def measure(folder, profile_file):
    """Take the names of request files from standard input. This runs on either release, so it imports late."""
    from monitor.pipeline import PIPELINE
    from tests.support.watch import Watch, clock, runner  # The releases keep the last two in different packages.

    watch, seconds = Watch(folder), Counter()
    watch.now, profile = clock.now(), None

    def timed(name, function, *arguments, **options):
        started = time.process_time()
        result = function(*arguments, **options)
        seconds[name] += time.process_time() - started
        return result

    def run_jobs():
        watch.now += 10 * clock.SECOND
        for job in (job for job in PIPELINE if hasattr(job, "batch")):
            while timed(job.name, runner.step, watch.monitor, job, hurry=True):
                pass

    for number, line in enumerate(sys.stdin):
        with profile or nullcontext():
            if line.strip():
                timed("ingest", watch.send_otlp, Path(line.strip()).read_bytes()).raise_for_status()
            if not line.strip() or number % REQUESTS_PER_RUN_OF_THE_JOBS == 0:
                run_jobs()
        if number == 0:
            seconds.clear()
            gc.freeze()
            gc.set_threshold(50_000, 10, 10)
            profile = cProfile.Profile() if profile_file else None
        print(flush=True)
    watch.run()
    watch.close()
    if profile:
        profile.dump_stats(profile_file)
    print(json.dumps(seconds))


def table_bytes(folder):
    query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY 1"
    with closing(sqlite3.connect(folder / "turnwatch.db")) as db:
        return Counter(dict(db.execute(query)))


def for_each_span(amounts, spans):
    largest = {name: round(amount / spans) for name, amount in amounts.most_common() if amount > 2 * spans}
    return {"total": round(amounts.total() / spans)} | largest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--turns", type=int, default=3000)
    parser.add_argument("--profile", type=Path, help="write this checkout's profile here, which slows it down")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure, options.profile)
        return
    from tests.benchmarks.load import folder_bytes, traffic
    from tests.support.needs import ROOT

    bodies, _, spans = traffic.build(options.turns)
    with ExitStack() as stack:
        folder, children = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for number, checkout in enumerate(filter(None, [ROOT, options.beside])):
            data = folder / f"data-{number}"
            command = [sys.executable, "-P", __file__, "--measure", data]
            command += ["--profile", options.profile.resolve()] if options.profile and checkout == ROOT else []
            env, pipe = os.environ | {"PYTHONPATH": str(checkout)}, subprocess.PIPE
            child = subprocess.Popen(command, cwd=checkout, env=env, stdin=pipe, stdout=pipe, text=True)
            children[checkout] = stack.enter_context(child), data
        for body in [*bodies, None]:
            (folder / "request").write_bytes(body or b"")
            for child, _ in children.values():
                print(folder / "request" if body else "", file=child.stdin, flush=True)
                child.stdout.readline()
        for checkout, (child, data) in children.items():
            micros = Counter({name: 1e6 * amount for name, amount in json.loads(child.communicate()[0]).items()})
            print(checkout)
            print("  microseconds a span:", for_each_span(micros, spans - traffic.SPANS_PER_REQUEST))
            print("  bytes a span:", for_each_span(table_bytes(data), spans))
            print("  bytes a span, whole folder:", round(folder_bytes(data) / spans))


if __name__ == "__main__":
    main()
