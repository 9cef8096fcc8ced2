"""How often a sampled rate's 95% interval holds the true rate: python -m tests.benchmarks.sampling_coverage [RUNS]"""

import sys

from tests.support.sampled_day import DAYS, Day, simulate

HARDER = {
    "flags find 80% of failures": Day(flags_on_failures=0.8, flags_on_passes=0.02),
    "flags find 20% of failures": Day(flags_on_failures=0.2),
    "2% failures": Day(failures=0.02),
    "30% failures": Day(failures=0.3),
}

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    print(f"{'':28} {'turns':>6} {'holds':>6} {'bias, points':>14} {'width':>6} {'budget':>6}")
    for name, day in (DAYS | HARDER).items():
        for size in (200, 20_000):
            r = simulate(day, size, runs)
            bias = f"{100 * r.bias:+.2f} ± {100 * r.bias_error:.2f}"
            print(f"{name:28} {size:6} {r.coverage:6.1%} {bias:>14} {r.width:6.2f} {r.budget_used:6.0%}", flush=True)
