"""What is usual, learned from lagged history and slowly forgotten."""

from dataclasses import dataclass, field

from monitor.alerts.detection.observations import dimension_of, segments_of, stratum_of
from monitor.core.clock import DAY, HOUR

MONTH = 30 * DAY
SMALLEST_BLOCK, LARGEST_BLOCK = 50, 2000
LEARNED_AFTER = 3 * SMALLEST_BLOCK
HALF_LIFE = 14 * DAY
KEPT = 5000
"""Forgetting stops at this many observations, so that thin traffic keeps a firm baseline."""
PRIOR = 20
"""How many observations at the overall rate each stratum starts with."""
MAX_ENTRIES = 1000
CHOSEN_BY_THE_APPLICATION = ("release", "prompt", "model", "tool")

Sums = dict[str, list[float]]


@dataclass(slots=True)
class Baseline:
    """Observations join one to two blocks late, so that a drop cannot hide in its own baseline."""

    count: int = 0
    n: float = 0
    total: float = 0
    strata: Sums = field(default_factory=dict)
    """[weight, sum of values]"""
    segments: Sums = field(default_factory=dict)
    """[weight, sum of values, the sum that their strata predict], for segments that are no part of a stratum."""
    older: Sums = field(default_factory=dict)
    newer: Sums = field(default_factory=dict)
    """By profile."""
    older_count: int = 0
    newer_count: int = 0
    newer_span: int = 0
    last_time: int | None = None
    block: int = SMALLEST_BLOCK
    recent_count: float = 0
    recent_span: float = 0

    @property
    def is_learned(self) -> bool:
        return self.count >= LEARNED_AFTER

    @property
    def per_month(self) -> float:
        return self.recent_count * MONTH / max(self.recent_span, HOUR)

    @property
    def rate(self) -> float:
        return (self.total + 0.5) / (self.n + 1)

    def rate_in(self, stratum: str) -> tuple[float, float]:
        """A stratum's rate, and the number of observations that it is worth."""
        n, total = self.strata.get(stratum, (0, 0))
        return (total + PRIOR * self.rate) / (n + PRIOR), n + PRIOR

    def mean_in(self, stratum: str) -> float:
        n, total = self.strata.get(stratum, (0, 0))
        return total / n if n >= 3 else self.total / self.n

    def add(self, time: int, profile: str, weight: float, value: float) -> bool:
        """Returns whether the baseline changed."""
        if sums := self.newer.get(profile):
            sums[0] += weight
            sums[1] += weight * value
        else:
            self.newer[profile] = [weight, weight * value]
        if self.last_time is not None:
            # One turn with a stray date must not make traffic look thin.
            gap = time - self.last_time
            self.newer_span += gap if gap < DAY else DAY
        self.last_time = time
        self.newer_count += 1
        if self.newer_count < self.block:
            return False
        self.close_block()
        return True

    def discard_recent(self) -> None:
        self.older, self.newer, self.newer_count, self.newer_span, self.last_time = {}, {}, 0, 0, None

    def close_block(self) -> None:
        fading = 0.5 ** (self.newer_span / HALF_LIFE)
        self.recent_count = self.recent_count * fading + self.newer_count
        self.recent_span = self.recent_span * fading + self.newer_span
        if self.n > KEPT:
            self._forget(max(fading, KEPT / self.n))
        self._take_in(self.older)
        self.count, self.older_count = self.count + self.newer_count, self.newer_count
        self.older, self.newer, self.newer_count, self.newer_span = self.newer, {}, 0, 0
        self.block = min(LARGEST_BLOCK, max(SMALLEST_BLOCK, int(self.n / 16)))

    def _forget(self, share_kept: float) -> None:
        self.n, self.total = self.n * share_kept, self.total * share_kept
        for table in (self.strata, self.segments):
            for key, sums in table.items():
                table[key] = [value * share_kept for value in sums]

    def _take_in(self, block: Sums) -> None:
        for profile, (n, total) in block.items():
            self.n, self.total = self.n + n, self.total + total
            _add(self.strata, stratum_of(profile), n, total)
        for profile, (n, total) in block.items():
            predicted = n * self.rate_in(stratum_of(profile))[0]
            for segment in segments_of(profile):
                if dimension_of(segment) in CHOSEN_BY_THE_APPLICATION:
                    _add(self.segments, segment, n, total, predicted)
        for table in (self.strata, self.segments):
            if len(table) > MAX_ENTRIES:
                for _, key in sorted((sums[0], key) for key, sums in table.items())[:-MAX_ENTRIES]:
                    del table[key]


def _add(table: Sums, key: str, *amounts: float) -> None:
    before = table.get(key)
    table[key] = [a + b for a, b in zip(before, amounts, strict=True)] if before else list(amounts)
