"""Puts off writes to the rows that many transactions share: queues, segments' times and counters.

They are made just before the commit and in one order, so they are locked only briefly, and never in a cycle.
A transaction does not see its own writes that were put off.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")

QUEUES_BY_TURN, QUEUES_BY_STREAM, SEGMENTS, COUNTERS = range(4)
"""The order of the writes. The rows that the most transactions want come last."""
_WAITING = "at_commit"


@contextmanager
def collecting(db: Connection) -> Iterator[None]:
    """Collect what the code inside gives to `write`, and write it if that code succeeds."""
    waiting: dict[tuple[int, str], tuple[Callable[[Connection, list[Any]], None], list[Any]]] = {}
    info = db.info  # A connection that has broken no longer gives it out.
    info[_WAITING] = waiting
    try:
        yield
    finally:
        del info[_WAITING]
    for place in sorted(waiting):
        save, changes = waiting[place]
        save(db, changes)


def is_collecting(db: Connection) -> bool:
    """Return whether `write` puts changes off in this transaction."""
    return _WAITING in db.info


def write(db: Connection, place: tuple[int, str], save: Callable[[Connection, list[T]], None], change: T) -> None:
    """Have `save` called with all the changes for one place in the order: at the commit if collecting, or else now."""
    if is_collecting(db):
        db.info[_WAITING].setdefault(place, (save, []))[1].append(change)
    else:
        save(db, [change])
