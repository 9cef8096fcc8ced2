"""False alarms and delays of the product's detector beside two usual rules: `python -m tests.benchmarks.alerts`."""

from math import inf
from statistics import mean, median

from tests.support import simulated_verdicts as simulated
from tests.support.simulated_verdicts import DETECTORS, LEARNING, SMALL_TAG, Traffic, after_learning, first_alarm

RUNS = 200
DEFAULT_JUDGES = (0.08, 0.03, 0.01, 0.002, 0.0005)
"""Failure rates, one for each judge of the default set."""


def false_alarms(detect, traffic, months, runs, before=None):
    """In a month."""
    streams = (after_learning(seed, before or traffic, traffic, months * traffic.per_month) for seed in range(runs))
    return mean(sum(position >= LEARNING for position, _ in detect(stream)) for stream in streams) / months


def delay(alarms):
    return median(alarm[0] if alarm else inf for alarm in alarms)


def compare():
    for name, detect in DETECTORS.items():
        overall, local, mixed = (
            [first_alarm(detect, scenario(seed)) for seed in range(RUNS)]
            for scenario in (simulated.overall_drop, simulated.drop_in_a_small_tag, simulated.shifted_mix)
        )
        named = mean(bool(alarm) and alarm[1] == f"tag=tag{SMALL_TAG}" for alarm in local)
        print(
            f"{name}: {false_alarms(detect, Traffic(), 1, 100):.2f} false alarms a month;",
            f"{delay(overall):.0f} verdicts to catch 8→21%; {delay(local):.0f} to catch 10→40% in a small tag,",
            f"named first in {named:.0%}; a shift in the mix fires in {mean(map(bool, mixed)):.0%}",
            flush=True,
        )


def stress():
    def of_five(stream):
        return simulated.incidents(stream, judges=len(DEFAULT_JUDGES))

    cases = {
        "a hundredth of the traffic": (Traffic(per_month=500), 50, 20),
        "twenty times the traffic": (Traffic(per_month=1_000_000), 1, 5),
        "a daily wobble of one point": (Traffic(wobble=0.01), 1, 40),
        "the same at twenty times the traffic": (Traffic(per_month=1_000_000, wobble=0.01), 1, 5),
        "five-turn sessions that correlate at 0.26": (Traffic(session_length=5, correlation=0.26), 1, 40),
    }
    for name, case in cases.items():
        print(f"{name}: {false_alarms(simulated.incidents, *case):.2f} a month", flush=True)
    print(f"five judges: {sum(false_alarms(of_five, Traffic(rates=(p,) * 8), 1, 20) for p in DEFAULT_JUDGES):.2f}")
    first_failures = false_alarms(simulated.incidents, Traffic(rates=(0.002,) * 8), 1, 40, Traffic(rates=(0,) * 8))
    print(f"a judge that never failed, and then fails 0.2%: {first_failures:.2f} a month")
    fired = mean(bool(first_alarm(simulated.incidents, simulated.one_user_fails(seed))) for seed in range(RUNS))
    print(f"one user who fails 200 times: fires in {fired:.0%}")


if __name__ == "__main__":
    compare()
    stress()
