"""Kills a loaded server at random moments, and compares what it holds with an undisturbed run and a rebuild.

python -m tests.benchmarks.crashes [--kills 20] [--turns 3000] [--postgres]
"""

import argparse
import random
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from monitor.store import Store
from tests.benchmarks.load import send, traffic
from tests.support import postgres
from tests.support.crashes import send_through_crashes
from tests.support.processes import Cli
from tests.support.side_by_side import assert_rollups_equal_a_rebuild


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--turns", type=int, default=3000)
    parser.add_argument("--postgres", action="store_true")
    options, seed = parser.parse_args(), random.randrange(10**6)
    traffic.SPANS_PER_REQUEST = 64
    bodies, turns, spans = traffic.build(options.turns, seed=seed)
    with ExitStack() as stack:
        url = stack.enter_context(postgres.running()).new_database() if options.postgres else None
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
        crashing, calm = (stack.enter_context(closing(Cli(folder))) for folder in folders)
        crashing.configure(database_url=url, key="one for both")
        calm.configure(key="one for both")
        survivor, undisturbed = send_through_crashes(crashing, bodies, options.kills, random.Random(seed)), calm.serve()
        send(f"{undisturbed.url}/v1/traces", bodies)
        for server in (survivor, undisturbed):
            status = server.drained()
            assert (status["spans"], status["turns"]) == (spans, turns), status
        assert survivor.items("report", by="tag") == undisturbed.items("report", by="tag")
        with closing(Store.connect(folders[0] / "data", url)) as store:
            assert_rollups_equal_a_rebuild(store)
    print(f"seed {seed}: after {options.kills} kills, all {spans} spans are there once, and the reports are equal")


if __name__ == "__main__":
    main()
