"""Sums for each segment, in named columns. They add up across periods."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import orjson
from numpy.typing import NDArray

from monitor.store.compression import compress, decompress

MAXIMUM = "max:"
"""Columns with this prefix hold the largest of some values that are not negative, in place of their sum."""


@dataclass(frozen=True, slots=True)
class Totals:
    """A table of `values`, with a row for each segment's pk. `metrics.tally` lists the columns."""

    segments: tuple[int, ...]
    columns: tuple[str, ...]
    values: NDArray[np.float64]

    def of(self, segment: int) -> dict[str, float]:
        """Return a segment's columns, without those that are zero."""
        if segment not in self.segments:
            return {}
        row = self.values[self.segments.index(segment)].tolist()
        return {column: value for column, value in zip(self.columns, row, strict=True) if value}

    def at(self, segment: int, column: str) -> float:
        """Return one column of one segment, or zero if either is absent."""
        if segment not in self.segments or column not in self.columns:
            return 0.0
        return float(self.values[self.segments.index(segment), self.columns.index(column)])

    def only(self, segments: Collection[int]) -> "Totals":
        """Return the totals of only these segments, which are quicker to add up and smaller to keep."""
        rows = [row for row, segment in enumerate(self.segments) if segment in segments]
        return Totals(tuple(self.segments[row] for row in rows), self.columns, self.values[rows])

    def encode(self) -> bytes:
        """Return the stored form."""
        return compress(orjson.dumps([self.segments, self.columns]) + b"\n" + self.values.astype("<f8").tobytes())

    @classmethod
    def decode(cls, body: bytes) -> "Totals":
        """Read the stored form."""
        header, _, numbers = decompress(body).partition(b"\n")
        segments, columns = orjson.loads(header)
        return cls(tuple(segments), tuple(columns), np.frombuffer(numbers, "<f8").reshape(len(segments), len(columns)))


def add_up(periods: Iterable[Totals]) -> Totals:
    """Return the totals of several periods together."""
    parts: Sequence[Totals] = [part for part in periods if part.segments]
    if len(parts) == 1:
        return parts[0]
    rows = {segment: i for i, segment in enumerate(sorted({s for part in parts for s in part.segments}))}
    columns = {column: i for i, column in enumerate(sorted({c for part in parts for c in part.columns}))}
    values = np.zeros((len(rows), len(columns)))
    is_maximum = np.array([column.startswith(MAXIMUM) for column in columns])
    for part in parts:
        own = np.array([columns[column] for column in part.columns], int)
        place = np.ix_(np.array([rows[segment] for segment in part.segments], int), own)
        before = values[place]
        values[place] = np.where(is_maximum[own], np.maximum(before, part.values), before + part.values)
    return Totals(tuple(rows), tuple(columns), values)
