"""Finds the request that opened a turn's session, which says what the whole conversation is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from judges import Turn
from monitor.core.clock import micros
from monitor.core.text.requests import first_request
from monitor.store import Connection, session_starts, turns

TURNS_READ = 3
"""A session that has asked for nothing after this many turns is taken to be about the turn in hand."""


class SessionStarts:
    """The first turns of some turns' sessions, where their own history does not tell how those began.

    The turns need not be stored yet. Those whose pks are in `just_stored` count as if they were not.
    """

    def __init__(self, db: Connection, given: Mapping[int, Turn], just_stored: Collection[int] = ()) -> None:
        sessions = {(t.project, t.session_id) for t in given.values() if t.session_id and not _history(t)}
        first = session_starts.first_turns(db, sessions, TURNS_READ, without=just_stored)
        stored = turns.load(db, [head.pk for head in first if head.pk not in given and not head.expired], brief=True)
        known = {head.pk for head in first}
        self._new = [turn for pk, turn in given.items() if pk not in known]
        self._stored = _first_by_session((item.turn for item in stored.values()), sessions)
        self._first = _first_by_session([*(item.turn for item in stored.values()), *given.values()], sessions)

    def request_of(self, turn: Turn) -> str:
        """Return the request that opened a turn's session, or its own message if nothing has been asked for."""
        earlier = (x.input for x in self._first.get((turn.project, turn.session_id), ()) if _order(x) < _order(turn))
        return first_request([*(_history(turn) or earlier), turn.input]) or turn.input

    def opened_late(self) -> Iterator[tuple[str, str, int]]:
        """Yield the project, session and time of each new turn that comes before a stored one with no history."""
        for turn in self._new:
            stored = self._stored.get((turn.project, turn.session_id), ())
            if turn.session_id and any(not later.history and _order(later) > _order(turn) for later in stored):
                yield turn.project, turn.session_id, _order(turn)[0]


def opening_requests(db: Connection, given: Mapping[int, Turn]) -> dict[int, str]:
    """Return each turn's opening request, by pk: from its history, or else from its session's first turns."""
    starts = SessionStarts(db, given)
    return {pk: starts.request_of(turn) for pk, turn in given.items()}


def _first_by_session(
    given: Iterable[Turn], sessions: Collection[tuple[str, str]]
) -> dict[tuple[str, str | None], list[Turn]]:
    found = defaultdict(list)
    for turn in given:
        if (turn.project, turn.session_id) in sessions:
            found[turn.project, turn.session_id].append(turn)
    return {session: sorted(own, key=_order)[:TURNS_READ] for session, own in found.items()}


def _history(turn: Turn) -> list[str]:
    return [message.content for message in turn.history if message.role == "user" and message.content]


def _order(turn: Turn) -> tuple[int, int, str]:
    return micros(turn.time) if turn.time else 0, len(turn.id or ""), turn.id or ""
