"""What failure modes cost in CPU: `python -m tests.benchmarks.failure_cost [TURNS]`. A tenth of the turns fail."""

import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from monitor import pipeline
from monitor.core.clock import SECOND
from monitor.runtime import runner
from monitor.store import failures
from tests.support.grouping_model import erring_turns, mixed
from tests.support.watch import Watch

count, spent = int(sys.argv[1]) if sys.argv[1:] else 8000, Counter()


def timed(name, function, *arguments, **options):
    started = time.thread_time()
    result = function(*arguments, **options)
    spent[name] += time.thread_time() - started
    return result


needing_grouping = failures.needing_grouping
failures.needing_grouping = lambda *arguments: timed("finding the failing turns", needing_grouping, *arguments)
kinds = {
    f"{how}_{what}": 0.005 for how in ("lost", "slow", "broken", "stale") for what in ["ab", "cd", "ef", "gh", "ij"]
}
turns = erring_turns(mixed(count, **kinds), gap=SECOND // 600, tags=["billing"], release="v1")
with tempfile.TemporaryDirectory() as folder, closing(Watch(Path(folder))) as watch:
    for start in range(0, count, 2000):
        watch.post("turns", turns[start : start + 2000])
        while any(timed(stage.name, runner.step, watch.monitor, stage, hurry=True) for stage in pipeline.STAGES):
            pass
    for name, seconds in spent.most_common(12):
        print(f"{name}: {1e6 * seconds / count:.0f} µs a turn")
    modes = watch.items("failure-modes")
    for path in ("/failures", f"/failures/{modes[0]['id']}"):
        watch.http.get(path)
        started = time.process_time()
        watch.http.get(path).raise_for_status()
        print(f"{path}, with {len(modes)} modes: {1000 * (time.process_time() - started):.0f} ms")
