"""Splits a busy hour into blocks of bounded size, so that neither a change nor a read has to count all its turns.

A block with too many turns is the sum of shorter blocks. Only the others are counted from turns. Intervals need sums
over whole sessions, so a block is counted together with its sessions' earlier turns in the hour, and holds what its own
turns add to those sums. The blocks of an hour therefore add up to exactly what one count of the hour gives, and a new
turn leaves earlier blocks as they are.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from monitor.core.clock import HOUR, MINUTE, SECOND, hour_of
from monitor.metrics.tally import limit_columns, tally
from monitor.metrics.totals import Totals, add_up
from monitor.store import Connection, rollups, verdicts

MAX_TURNS = 800
"""A block with more is split. Smaller blocks are quicker to count, but take more room."""
WIDTHS = (HOUR, 5 * MINUTE, MINUTE, 15 * SECOND, 5 * SECOND, SECOND, SECOND // 4, SECOND // 20)
"""They are stored, so they never change. Each divides the one before it. Charts' steps are multiples of 5 minutes."""
NARROWER = dict(pairwise(WIDTHS))


class BlockCounter:
    """Counts and reads one stream's blocks within one transaction."""

    def __init__(self, db: Connection, stream: int) -> None:
        self._db, self._stream = db, stream
        self.changed: dict[tuple[int, int], bytes | None] = {}
        """The blocks that `recount` found changed, by width and start, for the caller to store."""

    @cached_property
    def _sampled_series(self) -> set[int]:
        return {pk for pk, series in verdicts.all_series(self._db).items() if series.sampled}

    def totals_of(self, facts: rollups.Facts) -> Totals:
        """Return the totals of some facts, which may be empty."""
        return tally(facts, self._sampled_series) if facts.counted else add_up([])

    def count(self, since: int, until: int, sessions_since: int) -> Totals:
        """Count a period from its turns. Sessions are taken to begin no earlier than `sessions_since`."""
        return self.totals_of(rollups.facts(self._db, self._stream, since, until, sessions_since))

    def recount(self, start: int, times: Sequence[int], width: int = HOUR) -> Totals:
        """Return the totals of an hour or block, counting again only the parts that hold one of the sorted `times`."""
        end, stored = start + width, self._parts(start, width)
        if not stored and not self._is_too_large(start, width):
            return self.count(start, end, hour_of(start))
        step, parts = NARROWER[width], []
        for part in range(start, end, step):
            if not stored or bisect_left(times, part) < bisect_left(times, part + step):
                parts.append(self.recount(part, times, step))
                body = parts[-1].encode() if parts[-1].segments else None
                if body != stored.get(part):
                    self.changed[step, part] = body
            elif part in stored:
                parts.append(Totals.decode(stored[part]))
        return limit_columns(add_up(parts))

    def read(self, since: int, until: int) -> Totals:
        """Return the totals of part of one hour, from whole blocks and the turns of at most two others.

        Counts are exact. In a busy hour, a session that began before `since` weighs in the intervals as if its earlier
        turns were in the period too, which tends to widen them a little.
        """
        return add_up(self._read(hour_of(since), HOUR, since, until))

    def _read(self, start: int, width: int, since: int, until: int) -> Iterator[Totals]:
        stored = self._parts(start, width)
        if not stored:
            yield self.count(max(start, since), min(start + width, until), since)
            return
        step = NARROWER[width]
        for part in range(max(start, since - since % step), min(start + width, until), step):
            if part < since or part + step > until:
                yield from self._read(part, step, since, until)
            elif part in stored:
                yield Totals.decode(stored[part])

    def _parts(self, start: int, width: int) -> dict[int, bytes]:
        if width not in NARROWER:
            return {}
        return rollups.read_blocks(self._db, self._stream, NARROWER[width], start, start + width)

    def _is_too_large(self, start: int, width: int) -> bool:
        turns = rollups.count_turns(self._db, self._stream, start, start + width, MAX_TURNS + 1)
        return width in NARROWER and turns > MAX_TURNS
