"""Chooses the share of a busy stream's sessions that the detectors read, minute by minute.

A minute's share depends only on the turns before it. So it is the same whether the minute is read live, again after
late data, or in an import.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from math import ceil, log2
from typing import NamedTuple

from monitor.alerts.detection.session_weights import NO_CONVERSATION_AFTER
from monitor.core.clock import FOREVER, MINUTE
from monitor.store import Connection, detector_input, sampled_turns

MOST_PER_MINUTE = 400
"""Above this rate, the sample has between half as many turns and this many."""
SUSTAINED_MINUTES = 10
"""The rate must also be that high over this long, so that a short burst is read whole."""


class Stretch(NamedTuple):
    """A period, both ends included, of which one session in 2 ** level is read."""

    since: int
    until: int
    level: int


class SessionSample:
    """The sample of one stream, within one snapshot."""

    def __init__(self, db: Connection, stream: int) -> None:
        self._db, self._stream = db, stream
        self._from_minute = cache(self._stretch_from)

    def level_at(self, time: int) -> int:
        """Return how many times the share of sessions is halved at this time."""
        return self._from_minute(time - time % MINUTE).level

    def stretches(self, since: int, until: int) -> Iterator[Stretch]:
        """Yield consecutive stretches that cover a period."""
        while since <= until:
            _, end, level = self._from_minute(since - since % MINUTE)
            yield Stretch(since, min(end, until), level)
            since = end + 1

    def nth_time(self, since: int, until: int, n: int) -> int | None:
        """Return a time by which a period's sample has about `n` turns, or None if it has fewer."""
        for start, end, level in self.stretches(since, until):
            count = MOST_PER_MINUTE if level else detector_input.count_turns(self._db, self._stream, start, end, n)
            if count >= n:
                return end if level else detector_input.nth_time(self._db, self._stream, start, end, n)
            n -= count
        return None

    def start_of_last(self, since: int, until: int, n: int) -> int:
        """Return the time from which a period's sample has about `n` turns, or `since` if it has fewer."""
        start = detector_input.nth_time(self._db, self._stream, since, until, n, last=True)
        if start is not None and (self.level_at(start) or self.level_at(until)):
            return max(since, min(start, until - n // MOST_PER_MINUTE * MINUTE))
        return since if start is None else start

    def _stretch_from(self, minute: int) -> Stretch:
        earlier, most = max(-FOREVER, minute - SUSTAINED_MINUTES * MINUTE), SUSTAINED_MINUTES * MOST_PER_MINUTE
        enough_at = detector_input.nth_time(self._db, self._stream, earlier, FOREVER, most + 1)
        if enough_at is None:
            return Stretch(minute, FOREVER, 0)
        if enough_at >= minute:
            # No minute up to that time follows enough turns, so one query covers days of light traffic.
            return Stretch(minute, enough_at - enough_at % MINUTE + MINUTE - 1, 0)
        return Stretch(minute, minute + MINUTE - 1, self._level_for(minute - MINUTE, minute - 1))

    def _level_for(self, since: int, until: int) -> int:
        """Return how many times the share of sessions must be halved to bring one minute's turns within the limit."""
        db, stream, indexed = self._db, self._stream, sampled_turns.LOWEST_INDEXED
        count = detector_input.count_turns(db, stream, since, until, MOST_PER_MINUTE << indexed)
        if count <= MOST_PER_MINUTE:
            return 0
        # An id that unrelated requests share, such as "default", would hide all of them or crowd out the rest.
        sessions = Counter(filter(None, detector_input.session_ids(db, stream, since, until, MOST_PER_MINUTE)))
        if max(sessions.values(), default=0) > NO_CONVERSATION_AFTER:
            return 0
        if count < MOST_PER_MINUTE << indexed:
            return ceil(log2(count / MOST_PER_MINUTE))
        return sampled_turns.highest_level_with(db, stream, since, until, MOST_PER_MINUTE // 2) or indexed - 1
