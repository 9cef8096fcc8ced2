"""Bias and coverage of mean scores and per-judge rates: python -m tests.benchmarks.score_coverage [RUNS]"""

import sys

from tests.support.sampled_scores import DAYS, simulate

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(f"{'':28} {'turns':>6} {'rate':>5} {'mean holds':>10} {'bias':>16} {'rate holds':>10} {'bias':>16}")
    for name, day in DAYS.items():
        for size in (500, 20_000):
            results = simulate(day, size, runs)
            for rate in sorted({rate for rate, _ in results}):
                cells = ("{:10.1%} {:+8.4f} ± {:.3f}".format(*results[rate, x]) for x in ("mean", "pass rate"))
                print(f"{name:28} {size:6} {rate:5}", *cells, flush=True)
