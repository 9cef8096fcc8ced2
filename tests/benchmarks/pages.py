"""Times the dashboard on a store that `fill` made: `python -m tests.benchmarks.pages FOLDER`.

Each figure is the median of five requests for the whole page, in CPU time. It exits 1 if a page misses its target.
"""

import statistics
import sys
import time
from contextlib import closing

from monitor.core.clock import DAY
from monitor.core.projects import ALL_PROJECTS
from monitor.store import segments
from tests.benchmarks.fill import WORDS
from tests.support.watch import Watch

EN, RU = WORDS["en"], WORDS["ru"]
FILTERS = (
    "",
    "verdict=fail",
    "judge=not_cut_off&verdict=fail",
    "verdict=error",
    "verdict=skipped",
    "signal=rephrase",
    "tag=tag19",
    "release=v0",
    "user=u7919",
    "min_latency_ms=9000",
    "tag=tag19&language=uk&model=gpt-4.1&signal=rephrase&verdict=fail",
    "language=en&model=gpt-4o-mini&judge=not_cut_off&verdict=fail",
    f"search={EN[0]}",
    f"search={EN[0][:3]}",
    f"search={RU[20_000]}",
    f"search={EN[0]}+{EN[1]}+{EN[5000]}",
    f"search={EN[0]}+{RU[0]}",
    f"search={EN[0]}&language=ru",
    f"search={EN[50]}&tag=tag19&verdict=fail",
    "search=nowhere",
)


def milliseconds(watch, path):
    took = []
    for _ in range(5):
        start = time.process_time()
        response = watch.http.get(path)
        took.append(1000 * (time.process_time() - start))
        assert response.status_code == 200, response.text
    return statistics.median(took)


def main(folder):
    with closing(Watch(folder)) as watch:
        with watch.monitor.store.read() as db:
            watch.now = max(segment.last_time for segment in segments.read(db, ALL_PROJECTS).values()) + 1
        targets = {f"/?since={period}": 300 for period in ("1h", "24h", "7d", "30d", "all")}
        for cursor in ("", f"&cursor={watch.now - 20 * DAY}_0"):
            targets |= {f"/turns?since=all&{filters}{cursor}": 500 for filters in FILTERS}
        targets |= dict.fromkeys(("/compare", "/judges", "/review", "/review?since=all", "/failures", "/status"))
        print(f"{watch.status()['turns']:,} turns")
        missed = False
        for path, target in targets.items():
            took = milliseconds(watch, path)
            missed |= (is_over := bool(target and took > target))
            print(f"{took:6.0f} ms  {path}{f'  (over {target})' * is_over}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
