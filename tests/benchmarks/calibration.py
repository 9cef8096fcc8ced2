"""How often intervals hold people's pass rate, on published verdicts: `python -m tests.benchmarks.calibration`."""

import numpy as np

from judges.calibration import Labelled, corrected_rate
from judges.rates import wilson
from monitor.training.signals.corpus import records
from tests.support.needs import SHARED

TRIALS, TURNS, LABELS = 1000, 2000, 100


def replay(people, judge, failures):
    """Each trial draws its traffic from the rows, and labels some of it. Returns coverage, raw and corrected."""
    truth = people.mean() if failures is None else 1 - failures
    chances = np.where(people, truth / people.sum(), (1 - truth) / (~people).sum())
    random, raw, corrected, width = np.random.default_rng(0), 0, 0, 0
    for _ in range(TRIALS):
        rows = random.choice(len(people), TURNS, p=chances)
        plain = wilson(judge[rows].mean(), TURNS)
        rate = corrected_rate(plain.value, TURNS, [Labelled(people[row], judge[row]) for row in rows[:LABELS]])
        raw += plain.low <= truth <= plain.high
        corrected += rate.low <= truth <= rate.high
        width += rate.high - rate.low
    return f"raw {raw / TRIALS:4.0%}, corrected {corrected / TRIALS:.1%}, {width / TRIALS:.2f} wide"


def main():
    for name in ("nq301_correctness", "mtrag_faithfulness"):
        rows = records(SHARED / f"data/judged/{name}.jsonl")
        for judge in rows[0]["judges"]:
            pairs = np.array([(row["human"], row["judges"][judge]) for row in rows if judge in row["judges"]]) == "pass"
            print(f"{name} {judge}: {replay(*pairs.T, None)}; at 3% failures: {replay(*pairs.T, 0.03)}")


if __name__ == "__main__":
    main()
