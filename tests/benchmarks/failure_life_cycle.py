"""How well the life cycle's rules work on simulated traffic: `python -m tests.benchmarks.failure_life_cycle`.

Assignments to modes are true. The product's own rules and interval are used, without a store: `tests/failures/`
checks that the stages give them the same inputs.
"""

import numpy as np

from judges.rates import Sums
from monitor.failures.figures import JudgeShare, combined_rate
from monitor.failures.life_cycle import rules
from monitor.failures.life_cycle.fix_proof import RATE_FROM_LATEST
from monitor.store.failure_counts import ModeCount

RUNS, TURNS_PER_FAILURE, TAGS = 400, 10, 8
pick = np.random.default_rng(19)


def failure_stream(count, new_from=None):
    """The mode and user of each failure: 60 modes of Zipf sizes, a fifth one-offs (-1), and a new one (-2) at 3%.

    A quarter of the users retry one to five times.
    """
    shares = 1 / np.arange(1, 61)
    modes = np.where(pick.random(count) < 0.2, -1, pick.choice(60, count, p=shares / shares.sum()))
    users = np.repeat(np.arange(count), np.where(pick.random(count) < 0.25, pick.integers(2, 7, count), 1))[:count]
    if new_from is not None:
        modes[(pick.random(count) < 0.03) & (np.arange(count) > users[new_from])] = -2
    return modes[users], users


def announced_at(modes, users, mode):
    """The number of users by which a mode is announced, or None."""
    own = np.flatnonzero(modes == mode)
    others = np.concatenate([[0], np.cumsum(modes != mode)])

    def clock(since, until):
        return others[until] - others[since] + rules.FAILURES_PER_TURN * TURNS_PER_FAILURE * (until - since)

    times = rules.first_of_each_user(zip(own.tolist(), users[own].tolist(), strict=True))[: rules.LOOKS[-1]]
    found = rules.when_new(times, clock, 0, rules.CHANCE_PER_LOOK)
    return found and found[1] + 1


def novelty():
    for history in (500, 1000, 2000, 5000):
        found = [announced_at(*failure_stream(history + 4000, history), -2) or np.inf for _ in range(RUNS)]
        share = np.mean(np.array(found) <= 15)
        print(f"new at 3% after {history} failures: by the 15th user in {share:.0%}, median {np.median(found):.0f}")
    streams = [failure_stream(10_000) for _ in range(100)]
    false = sum(bool(announced_at(*stream, mode)) for stream in streams for mode in range(60))
    print(f"false announcements in 10,000 failures: {false / len(streams):.2f}")


def fixed_at(tags, shows, start=0):
    """The first turn from `start` on at which a mode is called fixed, looking after every tenth turn; or None."""
    own = np.flatnonzero(shows)
    checked = np.vstack([np.zeros(TAGS), np.cumsum(np.eye(TAGS)[tags], axis=0)])
    for count in range(3, len(own) + 1):
        opening, *earlier = own[max(0, count - RATE_FROM_LATEST) : count]
        last, following = earlier[-1] + 1, own[count] if count < len(own) else len(tags)
        evidence = rules.FixEvidence(len(earlier), 0, 0, rules.threshold_after_a_gap(min(count, 1000)))
        looks = np.arange(-(-max(last, start) // 10) * 10, following + 1, 10)
        before, after = checked[last] - checked[opening + 1], checked[looks] - checked[last]
        by_tag = after[:, tags[earlier]] / before[tags[earlier]]
        expected = np.minimum(by_tag, after.sum(axis=1, keepdims=True) / before.sum()).sum(axis=1)
        if len(proved := looks[expected >= evidence.expected_for_proof]):
            return proved[0]
    return None


def fixes():
    def unchanged(rates, pause=False):
        tags = pick.integers(TAGS, size=20_000)
        if pause:
            tags[5000:15_000] = pick.integers(1, TAGS, size=10_000)
        return fixed_at(tags, pick.random(len(tags)) < rates[tags]) is not None

    everywhere, one_tag = np.full(TAGS, 0.02), np.array([0.02 * TAGS, *[0] * (TAGS - 1)])
    for name, options in {"": (everywhere,), ", in one tag that pauses": (one_tag, True)}.items():
        print(f"unchanged at 2%{name}: called fixed in {np.mean([unchanged(*options) for _ in range(RUNS)]):.1%}")
    for history in (500, 1000, 3000):
        for name, rates in {"all tags": everywhere, "one tag": one_tag}.items():
            delays = []
            for _ in range(RUNS):
                tags = pick.integers(TAGS, size=history + 3000)
                shows = (pick.random(len(tags)) < rates[tags]) & (np.arange(len(tags)) < history)
                delays.append((fixed_at(tags, shows, history) or np.inf) - history)
            share = np.mean(np.array(delays) <= 1000)
            print(f"stops after {history} turns, {name}: within 1,000 in {share:.0%}, median {np.median(delays):.0f}")
    returns = [rules.when_back(list(enumerate(failure_stream(20)[1].tolist()))) + 1 for _ in range(RUNS)]
    print(f"a return is announced at occurrence {np.median(returns):.0f} (median), {max(returns)} at most")


def interval_holds(sessions, rate, base, flagged_share):
    """Sessions of one to five turns, in which the mode clusters. Flagged turns are all judged, and others at `base`."""
    session = np.repeat(np.arange(sessions), pick.integers(1, 6, sessions))
    shows = (pick.random(sessions) < rate / 0.6)[session] & (pick.random(len(session)) < 0.6)
    probability = np.where(pick.random(len(session)) < np.where(shows, flagged_share, 0.05), 1, base)
    w = (pick.random(len(session)) < probability) / probability
    checked = Sums((w > 0).sum(), w.sum(), 0, (w**2).sum(), (np.bincount(session, w) ** 2).sum())
    count = ModeCount(0, 0, 1, 1, 0, (w * shows).sum(), (np.bincount(session, w * shows) ** 2).sum(), 0, 0, b"", [])
    found = combined_rate([JudgeShare("judge", [count], checked, 1)]).rate
    return found.low <= rate <= found.high


def coverage():
    for sessions, rate, base in ((700, 0.02, 0.1), (3000, 0.02, 0.05), (3000, 0.005, 0.05), (3000, 0.1, 0.05)):
        held = [np.mean([interval_holds(sessions, rate, base, f) for _ in range(1000)]) for f in (0.05, 0.5, 0.9)]
        shown = ", ".join(f"{share:.1%}" for share in held)
        print(f"{3 * sessions} turns, rate {rate}, sampled at {base}; 5%, 50%, 90% of it flagged: holds in {shown}")


if __name__ == "__main__":
    novelty()
    fixes()
    coverage()
