"""Learns a measure's usual rates from its history, and gradually forgets old observations.

The latest few thousand observations stay in separate blocks. They can be tested against what came before them, and
taken out again if they turn out to hold a fault.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import exp

from monitor.alerts.detection.counts import StratifiedCounts, SumsByKey, count_profiles, sum_counts
from monitor.alerts.detection.observations import dimension_of, segments_of
from monitor.core.clock import DAY, HOUR

MONTH = 30 * DAY
SMALLEST_BLOCK, LARGEST_BLOCK = 50, 2000
LEARNED_AFTER = 3 * SMALLEST_BLOCK
SMALLEST_REFERENCE = 2 * SMALLEST_BLOCK
"""Nothing is tested against fewer observations than this."""
RECENT_OBSERVATIONS, RECENT_BLOCKS = 4000, 8
"""Blocks stay separate for this many observations, or for this many blocks of the current size if that is more."""
MERGE_BELOW = 0.6
"""Two blocks are merged when they hold less than this share of what came after them, which leaves about a dozen."""
HALF_LIFE = 14 * DAY
KEPT = 5000
"""Forgetting stops at this many observations, so that thin traffic keeps a firm baseline."""
NEW_VALUES_PER_DIMENSION = 5


@dataclass(slots=True)
class HistoryBlock:
    """The counts of a run of consecutive observations."""

    since: int
    size: int
    """The number of observations, unweighted."""
    counts: StratifiedCounts


@dataclass(slots=True)
class NewValue:
    """The observations of a segment that first appeared in a recent block, such as a release or an experiment arm."""

    since: int
    """The start of that block."""
    weight_before: float
    counts: StratifiedCounts = field(default_factory=StratifiedCounts)


@dataclass(slots=True)
class Baseline:
    """A measure's history: the merged older counts (`settled`), the recent blocks, and the block being filled."""

    settled: StratifiedCounts = field(default_factory=StratifiedCounts)
    blocks: list[HistoryBlock] = field(default_factory=list)
    open_block: SumsByKey = field(default_factory=dict)
    """[n, failures] by profile."""
    open_since: int | None = None
    open_size: int = 0
    open_span: int = 0
    last_time: int | None = None
    block_size: int = SMALLEST_BLOCK
    count: int = 0
    """How many observations have been put in closed blocks."""
    faded_count: float = 0
    faded_span: float = 0
    new_values: dict[str, NewValue] = field(default_factory=dict)
    new_values_per_month: float = 0

    @property
    def is_learned(self) -> bool:
        """Whether there is enough history to test against."""
        return self.count >= LEARNED_AFTER

    @property
    def per_month(self) -> float:
        """The number of observations in a month, at the recent pace."""
        return self.faded_count * MONTH / max(self.faded_span, HOUR)

    def total(self) -> StratifiedCounts:
        """Return the counts of all closed blocks and the settled history."""
        return sum_counts([self.settled, *(block.counts for block in self.blocks)])

    def lagged(self) -> StratifiedCounts:
        """Return the counts without the last block, so that the start of a drop is not its own baseline."""
        return sum_counts([self.settled, *(block.counts for block in self.blocks[:-1])])

    def before(self, time: int) -> StratifiedCounts:
        """Return the counts of the settled history and of the blocks that start before `time`."""
        return sum_counts([self.settled, *(block.counts for block in self.blocks if block.since < time)])

    def block_start(self, time: int) -> int:
        """Return the start of the block that holds `time`, or of the first block if that starts later."""
        starts = [block.since for block in self.blocks] + ([] if self.open_since is None else [self.open_since])
        return max((start for start in starts if start <= time), default=starts[0] if starts else time)

    def add(self, time: int, profile: str, weight: float, value: float) -> bool:
        """Add an observation, and return whether it closed a block."""
        if sums := self.open_block.get(profile):
            sums[0] += weight
            sums[1] += weight * value
        else:
            self.open_block[profile] = [weight, weight * value]
            if self.open_since is None:
                self.open_since = time
        if self.last_time is not None:
            # One turn with a stray date must not make traffic look thin.
            gap = time - self.last_time
            self.open_span += gap if gap < DAY else DAY
        self.last_time = time
        self.open_size += 1
        if self.open_size < self.block_size:
            return False
        self._close_block()
        return True

    def rewind(self, time: int) -> None:
        """Forget the open block, and the blocks that start at or after `time`."""
        self.count -= sum(block.size for block in self.blocks if block.since >= time)
        self.blocks = [block for block in self.blocks if block.since < time]
        self.new_values, self.last_time = {}, None
        self._clear_open_block()

    def settle(self) -> None:
        """Take everything into the settled history, so that none of it is tested or rewound again."""
        if self.open_size:
            self._close_block()
        self.settled, self.blocks, self.new_values, self.last_time = self.total(), [], {}, None

    def _clear_open_block(self) -> None:
        self.open_block, self.open_since, self.open_size, self.open_span = {}, None, 0, 0

    def _close_block(self) -> None:
        assert self.open_since is not None
        earlier, fading = self.total(), 0.5 ** (self.open_span / HALF_LIFE)
        block = HistoryBlock(self.open_since, self.open_size, count_profiles(self.open_block, earlier))
        self._track_new_values(block, earlier)
        self.faded_count = self.faded_count * fading + self.open_size
        self.faded_span = self.faded_span * fading + self.open_span
        self.count += self.open_size
        self.blocks.append(block)
        self._clear_open_block()
        self.block_size = min(LARGEST_BLOCK, max(SMALLEST_BLOCK, int(earlier.n / 16)))
        if self.settled.n > KEPT:
            self.settled = sum_counts([self.settled], max(fading, KEPT / self.settled.n))
        self._compact()

    def _track_new_values(self, block: HistoryBlock, earlier: StratifiedCounts) -> None:
        self.new_values_per_month *= exp(-self.open_span / MONTH)
        if self.count >= SMALLEST_REFERENCE:
            for segment in sorted(block.counts.segments, key=lambda segment: block.counts.segments[segment][0]):
                if segment not in earlier.segments and may_be_new(segment):
                    self.new_values[segment] = NewValue(block.since, earlier.n)
                    self.new_values_per_month += 1
        kept: Counter[str] = Counter()
        for segment, value in reversed(list(self.new_values.items())):
            kept[dimension_of(segment)] += 1
            if kept[dimension_of(segment)] > NEW_VALUES_PER_DIMENSION:
                del self.new_values[segment]
            elif segment in block.counts.segments:
                own = {profile: sums for profile, sums in self.open_block.items() if segment in segments_of(profile)}
                value.counts.add(count_profiles(own, earlier))

    def _compact(self) -> None:
        """Merge older blocks, and settle the oldest, so that the state stays small."""
        later = 0
        for position in reversed(range(1, len(self.blocks))):
            first, second = self.blocks[position - 1 : position + 1]
            if first.size + second.size <= MERGE_BELOW * later:
                first.size += second.size
                first.counts.add(self.blocks.pop(position).counts)
                first.counts.prune()
            else:
                later += second.size
        while sum(block.size for block in self.blocks[1:]) > max(RECENT_OBSERVATIONS, RECENT_BLOCKS * self.block_size):
            self.settled.add(self.blocks.pop(0).counts)
            self.settled.prune()
        self.new_values = {name: new for name, new in self.new_values.items() if new.since >= self.blocks[0].since}


def may_be_new(segment: str) -> bool:
    """Return whether a segment is compared with the rest of the traffic when it first appears.

    A tool is not: some tools are only called when things have already gone wrong.
    """
    return dimension_of(segment) not in ("", "tool")
