"""Finds recent turns on which to try a judge."""

from judges import Turn
from monitor.evaluation.configured_judges import ConfiguredJudge
from monitor.evaluation.session_judges import as_read_by, is_last
from monitor.store import Connection, turn_lists, turns, verdicts
from monitor.store.turn_lists import TurnFilter

PAGE = 200
FARTHEST = 20_000


def recent_turns(db: Connection, configured: ConfiguredJudge, wanted: TurnFilter, limit: int) -> list[Turn]:
    """Return the latest turns that match the judge's filter, in the form in which it reads them, oldest first."""
    found: list[Turn] = []
    after = None
    for _ in range(max(FARTHEST, limit) // PAGE + 1):
        page = turn_lists.page(db, wanted, after=after, limit=PAGE, newest_first=True)
        heads = [head for head in page if not head.expired and (not configured.per_session or is_last(db, head))]
        loaded = turns.load(db, [head.pk for head in heads])
        found += filter(configured.wants, (as_read_by(db, configured, loaded[head.pk]) for head in heads))
        if len(page) < PAGE or len(found) >= limit:
            break
        after = (page[-1].time, page[-1].pk)
    return found[:limit][::-1]


def has_changed(db: Connection, configured: ConfiguredJudge) -> bool:
    """Return whether the store has any other version of this judge."""
    versions = [series.version for series in verdicts.all_series(db).values() if series.judge == configured.name]
    return any(version != configured.version for version in versions)
