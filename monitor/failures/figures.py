"""A period's figures for each failure mode: its rate, trend, users, and where it is concentrated."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import log

from judges.rates import Rate, Sums, rate_of
from monitor.core.clock import DAY, FOREVER, HOUR, hour_of
from monitor.core.dimensions import display_order
from monitor.failures.counting import FailureCounter
from monitor.failures.exposure import ALL_TURNS, Exposure, add_sums, with_turns
from monitor.failures.user_sketch import count_users
from monitor.metrics import rollups
from monitor.metrics.totals import Totals, add_up
from monitor.store import Connection, expired_failures, failure_counts
from monitor.store.failure_counts import ModeCount
from monitor.store.failures import WAITING
from monitor.store.scope import Scope, segments_in
from monitor.store.segments import Segment

LONGEST_OPEN_PERIOD = 90 * DAY
"""A period with no start reaches back this far from a stream's latest turn."""
MOST_SUSPECTS = 5
SUSPECT_FROM = 5.0
"""The log likelihood ratio from which a segment has more than its share. It is high, as many segments are tried."""
SMALLEST_SUSPECT = 0.25
"""A suspect holds at least this share of the mode."""


@dataclass(frozen=True, slots=True)
class ModeRate:
    """A mode's share of the turns that could have shown it."""

    rate: Rate | None
    n: int
    """How many turns were checked for it."""
    judge: str
    """The model judge whose sample that is, or ALL_TURNS."""


@dataclass(frozen=True, slots=True)
class Concentration:
    """A segment that has more than its share of a mode."""

    segment: Segment
    share_of_mode: float
    share_of_turns: float


class PeriodFigures:
    """The failures of a scope, read from hourly counts. Only a block at either end is counted afresh."""

    def __init__(self, db: Connection, hashing_key: bytes, scope: Scope) -> None:
        self._db, self._exposure = db, Exposure(db)
        self._segments = {segment.pk: segment for segment in segments_in(db, scope)}
        self.streams = [s for s in self._segments.values() if not s.dimension]
        self._periods: dict[int, tuple[int, int]] = {}
        self._whole_hours: dict[int, tuple[int, int]] = {}
        self._edges: list[ModeCount] = []
        self._hours: dict[int, list[tuple[int, Totals]]] = {}
        self._totals: dict[int, Totals] = {}
        self._counts: dict[int, list[ModeCount]] = {}
        self._checked_by_hour: dict[tuple[str, str], list[tuple[int, Sums]]] = {}
        self.turns, self.weights = Counter[int](), defaultdict[int, float](float)
        """By mode, and for each kind of ungrouped failure."""
        self._by_series: dict[tuple[str, int, bool], float] = defaultdict(float)
        for stream in self.streams:
            since = scope.since
            if since <= -FOREVER:
                since = hour_of(min(scope.until, stream.last_time) - LONGEST_OPEN_PERIOD)
            self._read(stream, hashing_key, *with_turns(stream, since, scope.until))
        self.since = min((since for since, _ in self._periods.values()), default=0)
        self.until = max((until for _, until in self._periods.values()), default=HOUR)

    def _read(self, stream: Segment, hashing_key: bytes, since: int, until: int) -> None:
        if since >= until:
            return
        first_whole = min(until, hour_of(since + HOUR - 1))
        last_part = max(first_whole, hour_of(until))
        self._periods[stream.pk], self._whole_hours[stream.pk] = (since, until), (first_whole, last_part)
        parts = [(start, end) for start, end in ((since, first_whole), (last_part, until)) if start < end]
        counter = FailureCounter(self._db, stream.pk, hashing_key)
        edges = [count for part in parts for count in counter.read(*part)]
        if first_whole <= last_part < until and not last_part % HOUR:
            # As in the rollups, what retention deleted counts at the start of its hour.
            edges += expired_failures.read(self._db, stream.pk, last_part)
        self._edges += edges
        stored = failure_counts.sums(self._db, stream.pk, first_whole, last_part)
        for mode, series, turns, weight in (*stored, *((c.mode, c.series, c.turns, c.weight) for c in edges)):
            self.turns[mode] += turns
            self.weights[mode] += weight
            self._by_series[stream.project, series, mode == WAITING] += weight

    def counts(self, mode: int) -> list[ModeCount]:
        """Return a mode's hourly counts."""
        if mode not in self._counts:
            own = [failure_counts.read(self._db, pk, *hours, [mode]) for pk, hours in self._whole_hours.items()]
            self._counts[mode] = [c for counts in (*own, self._edges) for c in counts if c.mode == mode]
        return self._counts[mode]

    def users(self, mode: int) -> int:
        """Return how many users were seen to meet a mode. A turn with no user counts by its session."""
        return count_users(count.users for count in self.counts(mode))

    def _hourly(self, stream: int) -> list[tuple[int, Totals]]:
        if stream not in self._hours:
            self._hours[stream] = list(rollups.hourly(self._db, stream, *self._periods[stream]))
        return self._hours[stream]

    def _own_streams(self, project: str) -> list[int]:
        return [stream.pk for stream in self.streams if stream.project == project and stream.pk in self._periods]

    def _sampling_judge(self, series: int) -> str:
        known = self._exposure.series.get(series)
        return known.judge if known and known.sampled else ALL_TURNS

    def rates(self, project: str, mode: int, series: Collection[int], cuts: Sequence[int]) -> list[ModeRate]:
        """Return a mode's rate between each two of the whole hours in `cuts`. `series` are those that ever found it."""
        counts = self.counts(mode)
        judges = {self._sampling_judge(pk) for pk in (*series, *(count.series for count in counts))} or {ALL_TURNS}
        checked = {judge: self._checked(project, judge) for judge in judges}
        grouped = {judge: self._grouped_share(project, judge) for judge in judges}
        found = []
        for since, until in pairwise(cuts):
            own = [count for count in counts if since <= count.hour < until]
            parts = [
                JudgeShare(
                    judge,
                    [count for count in own if self._sampling_judge(count.series) == judge],
                    add_sums([sums for hour, sums in checked[judge] if since <= hour < until]),
                    grouped[judge],
                )
                for judge in sorted(judges)
            ]
            found.append(combined_rate([part for part in parts if part.checked.n and part.grouped_share]))
        return found

    def _checked(self, project: str, judge: str) -> list[tuple[int, Sums]]:
        """Return each hour's sums over the turns that a judge passed or failed."""
        if (project, judge) not in self._checked_by_hour:
            hours = ((hour, totals.of(pk)) for pk in self._own_streams(project) for hour, totals in self._hourly(pk))
            self._checked_by_hour[project, judge] = [(hour, self._exposure.checked(own, judge)) for hour, own in hours]
        return self._checked_by_hour[project, judge]

    def _grouped_share(self, project: str, judge: str) -> float:
        """Return how much of a judge's failures the model has read. The rest are taken to be like them."""
        versions = self._exposure.versions_of([judge])
        waiting, read = (sum(self._by_series[project, pk, state] for pk in versions) for state in (True, False))
        return read / (read + waiting) if waiting else 1.0

    def concentrations(self, project: str, mode: int) -> list[Concentration]:
        """Return the segments that hold clearly more of a mode than of the turns checked for it, the clearest first."""
        counts = self.counts(mode)
        if not counts:
            return []
        judge = self._sampling_judge(max(counts, key=lambda count: count.weight).series)
        weights, total, users = _by_place(self._segments, counts), self.weights[mode], self.users(mode)
        traffic: dict[tuple[str, str], float] = defaultdict(float)
        for stream in self._own_streams(project):
            if stream not in self._totals:
                self._totals[stream] = add_up(totals for _, totals in self._hourly(stream))
            for segment in (self._segments[pk] for pk in self._totals[stream].segments if pk in self._segments):
                if not segment.dimension or weights[segment.dimension, segment.value] >= SMALLEST_SUSPECT * total:
                    columns = self._totals[stream].of(segment.pk)
                    traffic[segment.dimension, segment.value] += self._exposure.checked(columns, judge).w
        everything = traffic.pop(("", ""), 0)
        named = {(s.dimension, s.value): s for s in self._segments.values() if s.project == project}
        found = [
            Concentration(named[at], weights[at] / total, w / everything) for at, w in traffic.items() if everything
        ]
        clear = [own for own in found if users * _excess(own) >= SUSPECT_FROM]
        return sorted(clear, key=lambda own: (-round(_excess(own), 9), display_order(own.segment.dimension)))[
            :MOST_SUSPECTS
        ]


@dataclass(frozen=True, slots=True)
class JudgeShare:
    """The turns of a mode that one judge found, with the turns that it checked."""

    judge: str
    counts: list[ModeCount]
    checked: Sums
    grouped_share: float

    @property
    def denominator(self) -> float:
        """The weight of the checked turns, less the part whose failures still wait for the model."""
        return self.checked.w * self.grouped_share


def combined_rate(parts: Sequence[JudgeShare]) -> ModeRate:
    """Add up the parts' rates. The interval is that of the model judge that found the most, widened for the others."""
    if not parts:
        return ModeRate(None, 0, ALL_TURNS)
    main = max(parts, key=lambda part: (part.judge != ALL_TURNS, sum(c.weight for c in part.counts), part.checked.n))
    scales = [main.checked.w / part.denominator for part in parts]
    found = sum(scale * count.weight for scale, part in zip(scales, parts, strict=True) for count in part.counts)
    squares = sum(s**2 * c.session_squares for s, part in zip(scales, parts, strict=True) for c in part.counts)
    # A session's checked weight is at least its failing weight, so using `squares` for both errs on the wide side.
    sums = replace(
        main.checked, wy=found, ww=main.checked.ww / main.grouped_share, session_wy=squares, session_yy=squares
    )
    return ModeRate(rate_of(sums), round(main.checked.n), main.judge)


def _by_place(known: dict[int, Segment], counts: Iterable[ModeCount]) -> dict[tuple[str, str], float]:
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for count in counts:
        for pk, _, weight in count.segments:
            if pk in known:
                weights[known[pk].dimension, known[pk].value] += weight
    return weights


def _excess(own: Concentration) -> float:
    """Return the log likelihood ratio, for each user, that a segment has more than its share of a mode."""
    seen, expected = min(own.share_of_mode, 1.0), own.share_of_turns
    if not 0 < expected < seen:
        return 0.0
    return seen * log(seen / expected) + ((1 - seen) * log((1 - seen) / (1 - expected)) if seen < 1 else 0)
