"""The detector's and Compare's error rates and delays: `python -m tests.benchmarks.alerts [RUNS [FIRST_SEED [WORD]]]`.

WORD keeps only the rows whose names hold it. The constants were tuned on other seeds than the default ones.
"""

import sys
from collections import Counter
from functools import partial
from math import inf
from statistics import mean, median

from judges.rates import Sums
from monitor.metrics.standardisation import standardised_difference
from tests.support import simulated_verdicts as simulated
from tests.support.simulated_verdicts import OLD, YOUNG, Traffic, alarms, first_alarm, flat, scenario

DEFAULT_JUDGES = (0.08, 0.03, 0.01, 0.002, 0.0005)
"""Failure rates, one for each judge of the default set."""
TEN_VALUES = tuple((f"arm{number}", 1, None) for number in range(10))


def caught(make, within, suspect, seeds, detect=alarms):
    found = [first_alarm(make(seed), detect) for seed in seeds]
    in_time = [alarm for alarm in found if alarm and alarm.delay <= within]
    text = f"caught within {within:,} in {len(in_time) / len(found):.1%}"
    if suspect:
        text += f", with {suspect} first in {sum(alarm.suspect == suspect for alarm in in_time) / len(found):.1%}"
    resolved = mean(bool(alarm and not alarm.is_firing) for alarm in found)
    return f"{text}; median delay {median(a.delay if a else inf for a in found):.0f}; wrongly resolved {resolved:.1%}"


def fires(make, seeds, detect=alarms):
    return f"alerts in {mean(bool(first_alarm(make(seed), detect)) for seed in seeds):.1%}"


def false_alarms(traffics, history, count, seeds, detect=alarms):
    """The false alarms of each judge's traffic, added up. With no history, a run starts from nothing."""
    found = sum(
        alarm.delay > 0
        for traffic in traffics
        for seed in seeds
        for alarm in detect(scenario(seed, history, traffic, count, traffic))
    )
    months = len(seeds) * count / traffics[0].per_month
    return f"{found / months:.2f} false alarms a month ({found} in {months:.0f} months)"


def healthy(traffic, history=OLD, count=10_000):
    return partial(false_alarms, [traffic], history, count)


def compare_calls_it(make, seeds):
    def is_finding(stream):
        sides = []
        for part in (stream.observations[: stream.change], stream.observations[stream.change :]):
            sizes, passes = Counter(turn.profile for turn, _ in part), Counter(t.profile for t, bad in part if not bad)
            sides.append({stratum: Sums(n, n, passes[stratum], n) for stratum, n in sizes.items()})
        return standardised_difference(*sides).is_clear

    return f"better or worse in {mean(is_finding(make(seed)) for seed in seeds):.1%}"


def fewer_runs(row, factor):
    return lambda seeds: row(seeds[: max(1, len(seeds) // factor)])


def rows():
    release, drop, shift = simulated.bad_release, simulated.unmarked_drop, simulated.shifted_mix
    yield "drop: 2% to 7% in a release", partial(caught, release, 1000, "release=v2")
    yield "drop: the same, unmarked", partial(caught, drop, 1500, None)
    yield (
        "drop: 8% to 16% in a release",
        partial(caught, lambda s: release(s, 0.08, 0.16, 500, 1500), 1500, "release=v2"),
    )
    with_values = partial(release, count=1000, arms=TEN_VALUES)
    yield "drop: 2% to 7% in a release, ten metadata values", partial(caught, with_values, 1000, "release=v2")
    yield "drop: a new tag", partial(caught, simulated.new_tag, 3000, "tag=tag8")
    yield "drop: a new arm", partial(caught, simulated.new_arm, 3000, "metadata.arm=new")
    yield (
        "drop: both tags, in a better mix",
        partial(caught, simulated.both_tags_fall_while_the_mix_improves, 1000, None),
    )
    for name, (before, after) in simulated.OUTCOME_DROPS.items():
        yield f"drop: {name}", partial(caught, partial(simulated.outcome_drop, before=before, after=after), 200, None)
    yield "drop: 8% to 21%, old", partial(caught, simulated.overall_drop, 1000, None)
    yield "drop: 10% to 40% in a small tag, old", partial(caught, simulated.drop_in_a_small_tag, 2000, "tag=tag3")

    for age, history in (("young", YOUNG), ("old", OLD)):
        for rate in (0.02, 0.08):
            rise = {"before": rate, "after": rate + 0.01, "history": history, "count": 5000}
            yield f"harmless: {rate:.0%} rises a point in a release, {age}", partial(fires, partial(release, **rise))
            yield f"harmless: {rate:.0%} rises a point, unmarked, {age}", partial(fires, partial(drop, **rise))
        yield f"harmless: a hard tag grows to 70%, {age}", partial(fires, partial(shift, history=history, share=0.7))
    for age, history in (("young", YOUNG), ("old", OLD)):
        mixed = partial(shift, history=history, share=0.7)
        yield f"compare: a hard tag grows to 70%, {age}", partial(compare_calls_it, mixed)
    yield (
        "harmless: a hard tag grows to 70% in a release, young",
        partial(fires, lambda seed: shift(seed, YOUNG, 0.7, "v2")),
    )
    yield "harmless: a plan was always weaker", partial(fires, simulated.weaker_plan)
    yield "harmless: that plan grows to 70%", partial(fires, partial(simulated.weaker_plan, share_after=0.7))
    yield "harmless: one user fails 200 times", partial(fires, simulated.one_user_fails)

    yield "healthy: young", healthy(Traffic(), 0, 5000)
    yield "healthy: old", healthy(Traffic())
    yield "healthy: a release a day", healthy(Traffic(daily_releases=True))
    yield "healthy: ten metadata values", healthy(Traffic(arms=TEN_VALUES))
    yield "healthy: five-turn sessions", healthy(Traffic(session_length=5, correlation=0.26), count=10_000)
    yield "healthy: a hundredth of the traffic", healthy(Traffic(per_month=500), count=2000)
    judges = [flat(rate) for rate in DEFAULT_JUDGES]
    five = partial(false_alarms, judges, OLD, 25_000, detect=partial(alarms, judges=len(judges)))
    yield "healthy: five judges", fewer_runs(five, 5)
    yield (
        "heavy: a daily wobble at twenty times the traffic",
        healthy(Traffic(per_month=1_000_000, wobble=0.01), 10_000, 35_000),
    )

    window = partial(simulated.window_alarms, size=200, most_failures=31)
    yield "window: healthy", partial(healthy(Traffic()), detect=window)
    yield "window: 8% to 21%", partial(caught, simulated.overall_drop, 1000, None, detect=window)
    yield "window: 10% to 40% in a small tag", partial(caught, simulated.drop_in_a_small_tag, 2000, None, detect=window)
    yield "window: a hard tag grows to 70%", partial(fires, partial(shift, share=0.7), detect=window)


def main(runs="200", first_seed="1000", word=""):
    seeds = range(int(first_seed), int(first_seed) + int(runs))
    for name, measure in rows():
        if word in name:
            print(f"{name}: {measure(seeds)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
