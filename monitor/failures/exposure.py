"""How many turns could have shown a failure: the denominator of its rate, and the evidence that it has stopped."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import pairwise
from operator import itemgetter

from judges.rates import Sums
from monitor.core.clock import DAY, HOUR, MINUTE, hour_of
from monitor.metrics import rollups
from monitor.metrics.tally import sums_of, unrepeated_sums_of
from monitor.metrics.totals import Totals
from monitor.store import Connection, checked_turns, verdicts
from monitor.store.segments import Segment

BUSY_HOUR, BUSY_STEP = 4000, 5 * MINUTE
"""An hour with more turns than this is too slow to list for every mode, so it is read from its blocks, in steps."""
ALL_TURNS = ""
"""In place of a judge's name, for a failure that any turn would have shown."""
Checker = str | int
"""A judge's name, which stands for all its versions; the pk of one version's series; or ALL_TURNS."""


class Exposure:
    """Reads streams' totals within one transaction, and remembers them for the next mode."""

    def __init__(self, db: Connection) -> None:
        self._db, self.series = db, verdicts.all_series(db)
        self._hour = cache(self._read_hour)
        self._between = cache(lambda stream, since, until: rollups.between(db, stream, since, until))

    def judge_of(self, series: int) -> str:
        """Return the name of the judge behind a failure's series, or ALL_TURNS."""
        return self.series[series].judge if series in self.series else ALL_TURNS

    def versions_of(self, judges: Collection[str]) -> list[int]:
        """Return the pks of all the series of these judges."""
        return [pk for pk, series in self.series.items() if series.judge in judges]

    def _rounded(self, stream: Segment, since: int, until: int, *, outwards: bool) -> tuple[int, int]:
        """Return the part of a period in which the stream has turns, with ends in busy hours moved to whole steps."""
        since, until = with_turns(stream, since, until)
        if since % BUSY_STEP and self._is_busy(stream, since):
            since += (0 if outwards else BUSY_STEP) - since % BUSY_STEP
        if until % BUSY_STEP and self._is_busy(stream, until):
            until += (BUSY_STEP if outwards else 0) - until % BUSY_STEP
        return since, max(since, until)

    def _is_busy(self, stream: Segment, time: int) -> bool:
        hour: Totals = self._between(stream.pk, hour_of(time), hour_of(time) + HOUR)
        return hour.at(stream.pk, "turns") > BUSY_HOUR

    def checked_between(
        self, stream: Segment, segment: int, judge: Checker, since: int, until: int, *, outwards: bool
    ) -> Sums:
        """Return the number (`n`) and weight (`w`) of a segment's turns that a judge checked in a period.

        In a busy hour, an end of the period is moved by up to five minutes, `outwards` or inwards.
        """
        since, until = self._rounded(stream, since, until, outwards=outwards)
        first_whole = min(until, hour_of(since + HOUR - 1))
        last_part = max(first_whole, hour_of(until))
        # Whole days are the same for every mode, so they are added up once.
        cuts = [first_whole, *range(first_whole - first_whole % DAY + DAY, last_part, DAY), last_part]
        totals = (self._between(stream.pk, start, end) for start, end in pairwise(cuts) if start < end)
        parts = [self.checked(own.of(segment), judge) for own in totals]
        for start, end in ((since, first_whole), (last_part, until)):
            if start < end and self._is_busy(stream, start):
                parts.append(self.checked(self._between(stream.pk, start, end).of(segment), judge))
            elif start < end:
                times, running = self._hour(stream.pk, hour_of(start), judge).get(segment, ([], [0.0]))
                first, last = bisect_left(times, start), bisect_left(times, end)
                parts.append(Sums(last - first, running[last] - running[first]))
        return add_sums(parts)

    def _read_hour(self, stream: int, hour: int, judge: Checker) -> dict[int, tuple[list[int], list[float]]]:
        """Return, by segment, the times of an hour's checked turns, and the running sum of their weights."""
        series = None if judge == ALL_TURNS else [judge] if isinstance(judge, int) else self.versions_of([judge])
        rows = checked_turns.between(self._db, stream, hour, hour + HOUR, series)
        found: dict[int, tuple[list[int], list[float]]] = defaultdict(lambda: ([], [0.0]))
        for time, segments, pk, probability in sorted(rows, key=itemgetter(0)):
            weight = 1 / (probability or 1) if series and self.series[pk].sampled else 1
            for times, running in map(found.__getitem__, segments):
                times.append(time)
                running.append(running[-1] + weight)
        return found

    def checked(self, columns: Mapping[str, float], judge: Checker) -> Sums:
        """Return, from one segment's totals, the sums over the turns that a judge passed or failed. `wy` is unused."""
        if judge == ALL_TURNS:
            turns = columns.get("turns", 0)
            return Sums(turns, turns, 0, turns, columns.get("turns:session_ww", turns))
        if isinstance(judge, int):
            return sums_of(columns, judge)
        return add_sums([unrepeated_sums_of(columns, pk) for pk in self.versions_of([judge])])


def with_turns(stream: Segment, since: int, until: int) -> tuple[int, int]:
    """Return the part of a period that lies between the stream's first and last hours. It may be empty."""
    since = max(since, hour_of(stream.first_time))
    return since, max(since, min(until, hour_of(stream.last_time) + HOUR))


def add_sums(parts: Collection[Sums]) -> Sums:
    """Return the sums of the weights over several periods, streams or versions."""
    n, w, ww, session_ww = (sum(getattr(part, name) for part in parts) for name in ("n", "w", "ww", "session_ww"))
    return Sums(n, w, 0, ww, session_ww)
