"""Loads the part of a session that a change affects, with its feedback."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from monitor.core.clock import FOREVER
from monitor.core.projects import ALL_PROJECTS
from monitor.store import Connection, feedback, signals, turns, work
from monitor.store.feedback import FeedbackEntry
from monitor.store.turns import TurnSummary

# A longer session is read in pages, so that one id shared by all traffic costs no more than many.
PAGE = 200
MOST_TURNS_AT_ONCE = 5000


@dataclass(slots=True)
class SessionWindow:
    """Consecutive turns of one session, or one turn that has no session."""

    key: work.WorkKey
    heads: list[TurnSummary]
    since: int
    opens: bool = True
    ends: bool = True
    """Its last turn is the session's last so far."""
    feedback: dict[int, list[FeedbackEntry]] = field(default_factory=dict)
    """By turn. A session's own feedback sits on the last turn before it."""

    @property
    def stale(self) -> range:
        """The positions whose signals may have changed: from `since` on, and the turn that caused the first of them."""
        first_changed = sum(head.time < self.since for head in self.heads)
        return range(max(0, first_changed - 1), len(self.heads) - (not self.ends))


def read_windows(db: Connection, leases: Sequence[work.Lease]) -> tuple[list[SessionWindow], list[TurnSummary]]:
    """Load a window for each lease.

    Also returns the turns that feedback named but that belong to a session: only its lease may write to them.
    """
    alone = {lease.key for lease in leases if lease.key[1] == "turn"}
    found = (
        [h for h in turns.find(db, {key[2] for key in alone}, ALL_PROJECTS) if (h.project, "turn", h.id) in alone]
        if alone
        else []
    )
    windows = [
        SessionWindow((head.project, "turn", head.id), [head], head.time) for head in found if not head.session_id
    ]

    sessions = [lease for lease in leases if lease.key not in alone]
    on_sessions = feedback.with_times(db, [lease.key for lease in sessions])
    whole = _whole_sessions(db, sessions)
    for lease in sessions:
        # Replaced feedback may move from any turn to any other.
        is_rated = lease.key in on_sessions
        if whole is not None and len(whole[lease.key]) <= PAGE:
            windows.append(SessionWindow(lease.key, whole[lease.key], -FOREVER if is_rated else lease.since))
        else:
            windows += _pages(db, lease, is_rated)

    windows = [window for window in windows if window.heads]
    on_turns = feedback.with_times(db, [(h.project, "turn", h.id) for window in windows for h in window.heads])
    for window in windows:
        window.feedback = {h.pk: list(own) for h in window.heads if (own := on_turns.get((h.project, "turn", h.id)))}
        for given in on_sessions.get(window.key, ()):
            position = bisect_right(window.heads, given.time, key=lambda head: head.time) - 1
            if position >= 0 or window.opens:
                window.feedback.setdefault(window.heads[max(0, position)].pk, []).append(given)
    return windows, [head for head in found if head.session_id]


def _whole_sessions(db: Connection, leases: Sequence[work.Lease]) -> dict[work.WorkKey, list[TurnSummary]] | None:
    """Load whole sessions in one query, which suits nearly every batch. Returns None if they are too long for that."""
    heads = signals.heads_of_sessions(db, {lease.key[2] for lease in leases}, MOST_TURNS_AT_ONCE)
    if len(heads) == MOST_TURNS_AT_ONCE:
        return None
    found: dict[work.WorkKey, list[TurnSummary]] = defaultdict(list)
    for head in sorted(heads, key=turns.in_order):
        found[head.project, "session", head.session_id].append(head)
    return found


def _pages(db: Connection, lease: work.Lease, is_rated: bool) -> list[SessionWindow]:
    project, _, id_ = lease.key
    opening = turns.of_session(db, project, id_, -FOREVER, before=0, limit=PAGE + 1)
    if len(opening) <= PAGE:
        return [SessionWindow(lease.key, opening, -FOREVER if is_rated else lease.since)]
    heads = turns.of_session(db, project, id_, lease.since, before=PAGE if is_rated else 1, limit=PAGE)
    later = [head for head in heads if head.time >= lease.since]
    # A page whose turns all share one time cannot be followed by another.
    ends = len(later) < PAGE or later[0].time == later[-1].time
    page = SessionWindow(
        lease.key, heads, -FOREVER if is_rated else lease.since, opens=heads[0] == opening[0], ends=ends
    )
    # The opening is read only for the session's outcomes, which sit on its first turn. It comes last, to prevail.
    return [page, SessionWindow(lease.key, opening, FOREVER, ends=False)]
