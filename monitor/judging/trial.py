"""Finds recent turns on which to try a judge."""

from judges import Turn
from monitor.judging.seats import Seat
from monitor.judging.sessions import as_read_by, is_last
from monitor.store import Connection, listing, turns, verdicts
from monitor.store.listing import TurnFilter

PAGE = 200
FARTHEST = 20_000


def recent_turns(db: Connection, seat: Seat, wanted: TurnFilter, limit: int) -> list[Turn]:
    """The latest turns that the judge's filter lets through, as the judge reads them, oldest first."""
    found: list[Turn] = []
    after = None
    for _ in range(max(FARTHEST, limit) // PAGE + 1):
        page = listing.page(db, wanted, after=after, limit=PAGE, newest_first=True)
        heads = [head for head in page if not head.expired and (not seat.per_session or is_last(db, head))]
        loaded = turns.load(db, [head.pk for head in heads])
        found += filter(seat.wants, (as_read_by(db, seat, loaded[head.pk]) for head in heads))
        if len(page) < PAGE or len(found) >= limit:
            break
        after = (page[-1].time, page[-1].pk)
    return found[:limit][::-1]


def has_changed(db: Connection, seat: Seat) -> bool:
    """Whether the store knows the judge in another version."""
    versions = [series.version for series in verdicts.all_series(db).values() if series.judge == seat.name]
    return any(version != seat.version for version in versions)
