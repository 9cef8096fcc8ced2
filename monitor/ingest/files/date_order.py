"""Works out from a whole column whether its dates put the day or the month first."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from monitor.core.errors import InputError
from monitor.ingest.files.times import Times
from monitor.ingest.rows import Columns, Row

DAY_AND_MONTH = re.compile(r"\s*([0-9]{1,2})[/-]([0-9]{1,2})[/-][0-9]{2}")
# Rows wait in memory, since nothing unscrubbed may be written to a temporary file.
MAX_WAITING_CHARACTERS = 2**24
MAX_WAITING_ROWS = 50_000


def with_date_order(rows: Iterable[Row], columns: Columns, times: Times) -> Iterator[tuple[Row, Times]]:
    """Yield each row with the way to read its times. One date such as 13/12 settles the order, unless others differ.

    From the first date that could be either way round, rows wait for the end of the file or for the limit.
    """
    orders: set[bool] = set()
    waiting: list[Row] = []
    size = 0

    def released() -> Iterator[tuple[Row, Times]]:
        settled = replace(times, day_first=next(iter(orders))) if len(orders) == 1 else times
        yield from ((row, settled) for row in waiting)
        waiting.clear()

    try:
        for row in rows:
            first, second = _day_and_month(row, columns) if times.day_first is None else (0, 0)
            if (first > 12) != (second > 12) and max(first, second) <= 31:
                orders.add(first > 12)
            if not waiting and (first == second or max(first, second) > 12):
                size = 0
                yield row, times
                continue
            waiting.append(row)
            if (size := size + row.size) > MAX_WAITING_CHARACTERS or len(waiting) >= MAX_WAITING_ROWS:
                size = 0
                yield from released()
    except InputError:  # The rows before a fault in the file are good.
        yield from released()
        raise
    yield from released()


def _day_and_month(row: Row, columns: Columns) -> tuple[int, int]:
    for value in columns.values_of(row.record, ("date", "time")):
        if isinstance(value, str) and (found := DAY_AND_MONTH.match(value)):
            return int(found[1]), int(found[2])
    return 0, 0
