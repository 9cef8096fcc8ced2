"""Splits a busy hour into blocks of bounded size, so that neither a change nor a read has to count all its turns.

A block with too many turns is the sum of shorter blocks. Only the others are counted from turns. Intervals need sums
over whole sessions, so a block is counted together with its sessions' earlier turns in the hour, and holds what its own
turns add to those sums. The blocks of an hour therefore add up to exactly what one count of the hour gives, and a new
turn leaves earlier blocks as they are.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Generic, TypeVar

from monitor.core.clock import HOUR, MINUTE, SECOND, hour_of
from monitor.metrics.tally import limit_columns, tally
from monitor.metrics.totals import Totals, add_up
from monitor.store import Connection, rollups, verdicts
from monitor.store.rollup_changes import BlockKind

MAX_TURNS = 800
"""A block with more turns, or failures, is split. Smaller blocks are quicker to count, but take more room."""
WIDTHS = (HOUR, 5 * MINUTE, MINUTE, 15 * SECOND, 5 * SECOND, SECOND, SECOND // 4, SECOND // 20)
"""They are stored, so they never change. Each divides the one before it. Charts' steps are multiples of 5 minutes."""
NARROWER = dict(pairwise(WIDTHS))

Counts = TypeVar("Counts")


class BlockCounter(ABC, Generic[Counts]):
    """Counts and reads one stream's blocks of one kind, within one transaction."""

    kind: BlockKind

    def __init__(self, db: Connection, stream: int) -> None:
        self._db, self._stream = db, stream
        self.changed: dict[tuple[int, int], bytes | None] = {}
        """The blocks that `recount` found changed, by width and start, for the caller to store."""

    @cached_property
    def _series(self) -> dict[int, verdicts.Series]:
        return verdicts.all_series(self._db)

    @cached_property
    def _sampled_series(self) -> set[int]:
        return {pk for pk, series in self._series.items() if series.sampled}

    @abstractmethod
    def count(self, since: int, until: int, sessions_since: int) -> Counts:
        """Count a period from its turns. Sessions are taken to begin no earlier than `sessions_since`."""

    @abstractmethod
    def add_up(self, parts: Iterable[Counts]) -> Counts:
        """Return the counts of several parts of one hour together."""

    @abstractmethod
    def encode(self, counts: Counts) -> bytes | None:
        """Return the stored form, or None if nothing was counted."""

    @abstractmethod
    def decode(self, body: bytes) -> Counts:
        """Read the stored form."""

    @abstractmethod
    def size(self, since: int, until: int, at_most: int) -> int:
        """Return how many rows a period has to count, going no further than `at_most`."""

    def recount(self, start: int, times: Sequence[int] | None, width: int = HOUR) -> Counts:
        """Return the counts of an hour or block, counting again only the parts that hold one of the sorted `times`.

        With None for `times`, every part is counted again.
        """
        end, stored = start + width, self._parts(start, width)
        if not stored and (width not in NARROWER or self.size(start, end, MAX_TURNS + 1) <= MAX_TURNS):
            return self.count(start, end, hour_of(start))
        step, parts = NARROWER[width], []
        for part in range(start, end, step):
            if not stored or times is None or bisect_left(times, part) < bisect_left(times, part + step):
                parts.append(self.recount(part, times, step))
                if (body := self.encode(parts[-1])) != stored.get(part):
                    self.changed[step, part] = body
            elif part in stored:
                parts.append(self.decode(stored[part]))
        return self.add_up(parts)

    def read(self, since: int, until: int) -> Counts:
        """Return the counts of part of one hour, from whole blocks and the turns of at most two others.

        Counts are exact. In a busy hour, a session that began before `since` weighs in the intervals as if its earlier
        turns were in the period too, which tends to widen them a little.
        """
        return self.add_up(self._read(hour_of(since), HOUR, since, until))

    def _read(self, start: int, width: int, since: int, until: int) -> Iterator[Counts]:
        stored = self._parts(start, width)
        if not stored:
            yield self.count(max(start, since), min(start + width, until), since)
            return
        step = NARROWER[width]
        for part in range(max(start, since - since % step), min(start + width, until), step):
            if part < since or part + step > until:
                yield from self._read(part, step, since, until)
            elif part in stored:
                yield self.decode(stored[part])

    def _parts(self, start: int, width: int) -> dict[int, bytes]:
        if width not in NARROWER:
            return {}
        return rollups.read_blocks(self._db, self.kind, self._stream, NARROWER[width], start, start + width)


class TurnCounter(BlockCounter[Totals]):
    """Counts turns, with their verdicts, signals and outcomes."""

    kind = "turns"

    def totals_of(self, facts: rollups.Facts) -> Totals:
        """Return the totals of some facts, which may be empty."""
        return tally(facts, self._series) if facts.counted else add_up([])

    def count(self, since: int, until: int, sessions_since: int) -> Totals:
        return self.totals_of(rollups.facts(self._db, self._stream, since, until, sessions_since))

    def add_up(self, parts: Iterable[Totals]) -> Totals:
        return limit_columns(add_up(parts))

    def encode(self, counts: Totals) -> bytes | None:
        return counts.encode() if counts.segments else None

    def decode(self, body: bytes) -> Totals:
        return Totals.decode(body)

    def size(self, since: int, until: int, at_most: int) -> int:
        return rollups.count_turns(self._db, self._stream, since, until, at_most)
