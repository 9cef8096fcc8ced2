"""Cuts a period into slices of about equal traffic, so that the review queue can sample it without reading it all."""

import random
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from math import ceil

from monitor.core.clock import HOUR

TURNS_IN_A_SLICE = 1000


class TimeSlices:
    """A partition of the period from `since` to `until`, made from the number of turns in each hour.

    The slices cover the whole period, so counts that are out of date only make them uneven, and leave no turn out.
    """

    def __init__(self, since: int, until: int, hours: Iterable[tuple[int, float]]) -> None:
        # Stretches of time, each with the number of equal slices in it: quiet hours share one, a busy hour has many.
        stretches: list[tuple[int, int, int]] = []
        start, gathered = since, 0.0
        for hour, count in hours:
            first, end = max(hour, since), min(hour + HOUR, until)
            if count > TURNS_IN_A_SLICE:
                stretches += [(start, first, 1), (first, end, ceil(count / TURNS_IN_A_SLICE))]
                start, gathered = end, 0
            elif (gathered := gathered + count) >= TURNS_IN_A_SLICE:
                stretches.append((start, end, 1))
                start, gathered = end, 0
        self._stretches = [stretch for stretch in (*stretches, (start, until, 1)) if stretch[0] < stretch[1]]
        self._offsets = [0, *accumulate(parts for _, _, parts in self._stretches)]

    def __len__(self) -> int:
        return self._offsets[-1]

    def sample(self, most: int, chance: random.Random) -> list[tuple[int, int]]:
        """Return the start and end of up to `most` different slices, in random order."""
        return [self._slice(number) for number in chance.sample(range(len(self)), min(most, len(self)))]

    def _slice(self, number: int) -> tuple[int, int]:
        index = bisect_right(self._offsets, number) - 1
        (start, end, parts), part = self._stretches[index], number - self._offsets[index]
        return start + (end - start) * part // parts, start + (end - start) * (part + 1) // parts
