"""The statistics of the life cycle, as pure functions: is a mode new, is it fixed, and is it back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import comb, exp, inf, log, log1p

from monitor.core.clock import DAY

LOOKS = (5, 6, 7, 8, 10, 12, 15, 20, 30)
"""The numbers of users at which a mode is tested for being new. After the last, it is old."""
CHANCE_PER_LOOK = 1e-3
"""At a budget of one false alarm a month. A hundred steady modes then give about half a false alarm, ever."""
STRAY_PENALTIES = (1, 4, 8)
"""A new mode may have a stray or two from long before. Each allowance is one more test, so it asks for more."""
FAILURES_PER_TURN = 0.02
"""A checked turn moves the clock on by this much, so that a first fault stands out where nothing failed before."""

REMAINING_SHARE = 0.05
"""A fixed mode may keep this share of its rate: a model misplaces a failure now and then."""
BACK_USERS, BACK_WITHIN, BACK_OCCURRENCES = 3, 7 * DAY, 10

Occurrence = tuple[int, str]
"""A time and a user."""


def first_of_each_user(occurrences: Iterable[Occurrence]) -> list[int]:
    """Return the time at which each user first met a mode, oldest first, so that one who retries counts once."""
    first: dict[str, int] = {}
    for time, user in sorted(occurrences):
        first.setdefault(user, time)
    return list(first.values())


def chance_of_being_so_recent(positions: Sequence[float], history: float) -> tuple[float, int]:
    """Return the p-value that an old, steady mode has its users so late, and how many strays that leaves out.

    `positions` are the users' places on a clock of other failures and checked turns, in order. `history` is how far
    that clock had run before position zero.
    """
    others, tried = len(positions) - 1, []
    for strays, penalty in enumerate(STRAY_PENALTIES):
        if others - strays >= LOOKS[0] - 1:
            # One is added to each, as the clock is a count, and a short stretch of it is uncertain.
            share = min(1.0, (positions[-1] - positions[strays] + 1) / (positions[-1] + history + 1))
            tail = sum(comb(others, n) * share ** (others - n) * (1 - share) ** n for n in range(strays + 1))
            tried.append((penalty * tail, strays))
    return min(tried, default=(1.0, 0))


def when_new(
    times: Sequence[int], clock: Callable[[int, int], float], history_from: int, chance: float
) -> tuple[int, int] | None:
    """Return the indexes in `times` of a new mode's onset, and of the user at which it was first clearly new.

    `times` come from `first_of_each_user`, and `clock` measures the traffic between two times. Returns None if the
    mode may be an old one.
    """
    looks = [look for look in LOOKS if look <= len(times)]
    needed = sorted({*range(len(STRAY_PENALTIES)), *(look - 1 for look in looks)}) if looks else []
    positions, last, position = [0.0] * len(times), max(history_from, times[0]) if times else 0, 0.0
    history = clock(history_from, last) if looks else 0
    for index in needed:
        position += clock(last, max(last, times[index]))
        positions[index], last = position, max(last, times[index])
    for look in looks:
        p_value, strays = chance_of_being_so_recent(positions[:look], history)
        if p_value < chance:
            return strays, look - 1
    return None


@dataclass(frozen=True, slots=True)
class FixEvidence:
    """What a stretch of traffic says about whether a mode has stopped."""

    before: int
    """The occurrences from which its earlier rate is known."""
    expected: float
    """How many that rate would have given in the stretch."""
    seen: int
    threshold: float
    """The log Bayes factor that counts as proof."""

    def _log_bayes_factor(self, expected: float) -> float:
        """Compare REMAINING_SHARE of the earlier rate with all of it. That uncertain rate has a gamma prior."""
        growth = log1p(expected / self.before) - log1p(REMAINING_SHARE * expected / self.before)
        return self.seen * log(REMAINING_SHARE) + (self.before + self.seen) * growth

    @property
    def is_proof(self) -> bool:
        """Whether the mode is shown to have stopped."""
        return self.before > 0 and self._log_bayes_factor(self.expected) >= self.threshold

    @property
    def expected_for_proof(self) -> float:
        """What `expected` must reach if the mode is not seen again. Infinite if it was too rare for any proof."""
        if not self.before:
            return inf
        ratio = exp((self.threshold - self.seen * log(REMAINING_SHARE)) / (self.before + self.seen))
        return self.before * (ratio - 1) / (1 - REMAINING_SHARE * ratio) if REMAINING_SHARE * ratio < 1 else inf


def threshold_after_a_gap(occurrences: int) -> float:
    """Return the threshold for the quiet stretch after a mode's latest occurrence.

    Each occurrence starts another stretch that may be long by chance. So the threshold rises with their number, and
    an unchanged mode is called fixed about once in a hundred lifetimes of a thousand occurrences.
    """
    return log(200 * max(1, occurrences))


THRESHOLD_AFTER_A_FIX = log(200)
"""When a person says that a fix shipped, there is only one stretch to test."""


def when_back(occurrences: Sequence[Occurrence]) -> int | None:
    """Return the index, among the occurrences since a mode was fixed, at which it is back. They come oldest first."""
    for index, (time, _) in enumerate(occurrences[:BACK_OCCURRENCES]):
        users = {user for earlier, user in occurrences[: index + 1] if earlier > time - BACK_WITHIN}
        if len(users) >= BACK_USERS or index + 1 == BACK_OCCURRENCES:
            return index
    return None
