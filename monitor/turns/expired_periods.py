"""Keeps a turn that retention deleted from being counted again when it is sent again."""

from collections.abc import Mapping

from judges import Turn
from monitor.core.clock import hour_of, micros
from monitor.store import Connection, counters, rollups, turns

DETAIL = "turns of their time were deleted under retention.turn_days, so these could not be told from a resend"


def in_expired_periods(db: Connection, built: Mapping[int, Turn], now: int) -> set[int]:
    """Return the pks of the new turns whose time lies among deleted turns of their stream, and count them."""
    times = {pk: micros(turn.time) for pk, turn in built.items() if turn.time}
    periods = rollups.expired_periods(db, set(map(hour_of, times.values())))
    found = {
        pk
        for pk, time in times.items()
        if time in periods.get((built[pk].project, built[pk].environment, hour_of(time)), ())
    }
    found -= turns.summaries(db, found).keys()
    counters.add_problem(db, "turns_in_expired_periods", DETAIL, now, len(found))
    return found
