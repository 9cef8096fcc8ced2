"""How long a store of release 0.1.0 takes to upgrade, after a first try that is killed midway.

    python -m tests.benchmarks.upgrade FIRST_RELEASE [--turns 100000] [--postgres] [--skip-jobs]

FIRST_RELEASE is a folder with that release's source, whose own code fills the store and reports on it.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path

import psycopg

from monitor.store import Store, migrations
from tests.benchmarks.load import folder_bytes, show
from tests.release.test_stored import as_far_as
from tests.support import postgres
from tests.support.processes import Cli, eventually

REPORT = ("report", "--by", "tag", "--since", "40d")


def timed(action, *arguments):
    started = time.monotonic()
    action(*arguments)
    return time.monotonic() - started


def megabytes(data, url):
    if not url:
        return folder_bytes(data) / 2**20
    with psycopg.connect(url) as db:
        return db.execute("SELECT pg_database_size(current_database())").fetchone()[0] / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_release", type=Path)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--skip-jobs", action="store_true", help="do not time the jobs that follow the migration")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        old, new, data = Cli(folder), stack.enter_context(closing(Cli(folder))), folder / "data"
        old.env["PYTHONPATH"] = str(options.first_release.resolve())
        fill = [sys.executable, "-m", "tests.benchmarks.fill", data, "--turns", str(options.turns)]
        subprocess.run(fill, cwd=options.first_release, env=old.env, check=True, stdout=subprocess.DEVNULL)
        url = stack.enter_context(postgres.running(fsync=True)).new_database() if options.postgres else None
        if url:
            old.configure(database_url=url)
            old.run("restore", shutil.move(data, folder / "filled"))
        report, size = old.json(*REPORT), megabytes(data, url)

        killed, log = new.start("run-once")
        eventually(lambda: migrations.UPGRADING in log.read_text())
        time.sleep(options.turns / 10**6)
        killed.send_signal(signal.SIGKILL)
        killed.wait()
        with closing(Store.connect(data, url)) as store:
            assert migrations.revision(store) == "0001", "the upgrade ended before it was killed; use more turns"
            assert old.json(*REPORT) == report
            import_module("alembic.command")  # This takes the same time whatever the store's size.
            cpu, seconds = time.process_time(), timed(migrations.upgrade, store)
            figures = {"turns": options.turns, "upgrade_s": seconds, "upgrade_cpu_s": time.process_time() - cpu}
        assert as_far_as(report, new.json(*REPORT)) == report != []
        if not options.skip_jobs:
            figures["later_jobs_s"] = timed(new.run, "run-once")
            assert as_far_as(report, new.json(*REPORT)) == report
        scaled = {f"{name}_per_million": figures[name] * 10**6 / options.turns for name in list(figures)[1:]}
        sizes = {"megabytes_before": size, "megabytes_after": megabytes(data, url)}
        show("postgres" if url else "sqlite", figures | scaled | sizes)


if __name__ == "__main__":
    main()
