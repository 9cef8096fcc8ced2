"""Lists of turns, filtered and paged.

No one plan suits every filter: a common one is met soonest by walking through time, and a rare one from its own
index. The databases' planners cannot tell which is which, so a page first tries the nearest turns, and then follows
whichever index has the fewest entries.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, or_, select, union

from monitor.core.clock import FOREVER
from monitor.core.dimensions import MULTI_VALUED
from monitor.store import search, series_history, turns, verdicts
from monitor.store.outcomes import outcomes
from monitor.store.people import lookups
from monitor.store.scope import Scope, segments_in
from monitor.store.segments import Segment
from monitor.store.signals import signals
from monitor.store.traces import traces
from monitor.store.turns import TurnSummary, members

Position = tuple[int, int]
"""A turn's time and pk."""
Number = ColumnElement[int]
Choice = str | Sequence[str] | None
"""One value, or several of which any will do. None, or no value, is no filter."""

NEAREST_PER_ROW = 100
# Sorting more index entries than this takes longer than a walk usually does.
MOST_TO_SORT = 120_000
TURN, VERDICT = turns.turns.c, verdicts.verdicts.c


@dataclass(frozen=True, slots=True)
class TextSearch:
    """One search. A turn is found if any of the three parts finds it."""

    words: str | None = None
    ids: Collection[str] = ()
    """Ids of a turn, a session or a user."""
    contact: str | None = None
    """The keyed hash of an e-mail address or a phone number, which finds the sessions in which it was given."""


@dataclass(frozen=True, slots=True)
class TurnFilter(Scope):
    """A scope, with further conditions that every listed turn must meet."""

    segment: Mapping[str, Choice] = field(default_factory=dict)
    """By dimension. A turn must have every tag and tool that is given, and any value of another dimension."""
    judge: Choice = None
    version: Choice = None
    verdict: Choice = None
    signal: Choice = None
    outcome: Choice = None
    min_latency_ms: float | None = None
    searches: Sequence[TextSearch] = ()
    session_ids: Collection[str] = ()
    user_ids: Collection[str] = ()
    max_pk: int | None = None
    """Leaves out the turns that arrived after this one."""
    environments: Collection[str] = ()
    """Any of these, for a filter that names more than the scope's one."""
    without_superseded: bool = False
    """Unless a `version` is given, a verdict does not match if a later version of its judge has decided the turn."""


def _values(choice: Choice) -> list[str]:
    return list(filter(None, [choice] if isinstance(choice, str) else choice or ()))


def _allows(choice: Choice, value: str) -> bool:
    return value in (_values(choice) or [value])


def _segment_groups(known: Sequence[Segment], wanted: TurnFilter) -> list[list[Segment]]:
    """Return the filter as groups of segments, starting with the streams. A turn must be in one of each group."""
    tests = [("", [""])]
    for dimension, choice in wanted.segment.items():
        if values := _values(choice):
            tests += [(dimension, [value]) for value in values] if dimension in MULTI_VALUED else [(dimension, values)]
    known = [s for s in known if wanted.covers(s) and _allows(list(wanted.environments), s.environment)]
    return [[s for s in known if s.dimension == dimension and s.value in values] for dimension, values in tests]


def _matching(db: Connection, searches: Sequence[TextSearch]) -> Select[Any] | None:
    """Select the pks of the turns that any of the searches finds, in any project."""
    if not searches:
        return None
    named = [query for each in searches for query in _naming(each)]
    # Nearly every search is for words alone, and a union would keep the database from narrowing that by pk.
    found = [search.matching(db, each.words) for each in searches if each.words]
    found += [query for query in named if db.scalar(query.limit(1)) is not None]
    return select(union(*found).subquery().c[0]) if len(found) > 1 else (found or named)[0]


def _naming(wanted: TextSearch) -> list[Select[Any]]:
    with_trace, ids = select(TURN.pk).join(traces), list(wanted.ids)
    queries = [select(TURN.pk).where(column.in_(ids)) for column in (TURN.session_id, TURN.user_id)]
    queries.append(with_trace.where(traces.c.id.in_(ids)))
    if wanted.contact:
        own = (lookups.c.hash == bytes.fromhex(wanted.contact), lookups.c.project == traces.c.project)
        for about, id_ in (("session", TURN.session_id), ("turn", traces.c.id)):
            queries.append(with_trace.where(*own, lookups.c.about == about, lookups.c.about_id == id_))
    return queries


def page(
    db: Connection, wanted: TurnFilter, *, after: Position | None = None, limit: int, newest_first: bool = False
) -> list[TurnSummary]:
    """Return up to `limit` turns that meet the filter, in order of time, starting after the given position."""
    positions = _Listing(db, wanted, newest_first).page(after, limit)
    found = turns.summaries(db, [pk for _, pk in positions])
    return [found[pk] for _, pk in positions]


def last_pk(db: Connection) -> int:
    """Return the pk of the turn that arrived last, or 0."""
    return db.scalar(select(func.max(TURN.pk))) or 0


class _Listing:
    def __init__(self, db: Connection, wanted: TurnFilter, newest_first: bool) -> None:
        self.db, self.newest_first = db, newest_first
        groups = _segment_groups(segments_in(db, wanted, list(wanted.segment)), wanted)
        self.streams, *self.groups = ([segment.pk for segment in group] for group in groups)
        self.wanted = replace(
            wanted,
            since=max(wanted.since, *(min((s.first_time for s in group), default=FOREVER) for group in groups)),
            until=min(wanted.until, *(max((s.last_time + 1 for s in group), default=-FOREVER) for group in groups)),
        )
        known = verdicts.all_series(db)
        self.successors = series_history.successors(db, known) if wanted.without_superseded else {}
        self.series = [
            series.pk
            for series in known.values()
            if _allows(wanted.judge, series.judge) and _allows(wanted.version, series.version)
        ]
        self.matches = _matching(db, wanted.searches)

    def page(self, after: Position | None, limit: int) -> list[Position]:
        if self.wanted.since >= self.wanted.until:
            return []
        if self.wanted.session_ids or self.wanted.user_ids:
            return self._sorted(None, after, limit)
        nearest = self._in_order(select(TURN.time, TURN.pk), TURN.time, TURN.pk, after).limit(limit * NEAREST_PER_ROW)
        near = [(time, pk) for time, pk in self.db.execute(nearest)]
        if not near:
            return []
        pks = [pk for _, pk in near]
        tests = [*self._row_conditions(), *self._other_conditions(TURN.time, TURN.pk, among=(min(pks), max(pks)))]
        query = self._in_order(select(TURN.time, TURN.pk).where(*tests), TURN.time, TURN.pk, after, up_to=near[-1])
        found = [(time, pk) for time, pk in self.db.execute(query.limit(limit))]
        if len(found) < limit and len(near) == limit * NEAREST_PER_ROW:
            found += self._further(near[-1], limit - len(found))
        return found

    def _further(self, after: Position, limit: int) -> list[Position]:
        in_period = (members.c.time >= self.wanted.since, members.c.time < self.wanted.until)
        lists = [select(members.c.turn).where(members.c.segment.in_(group), *in_period) for group in self.groups]
        sources = [*lists, *self._indexes()]
        sizes = [self._size(source) for source in sources]
        if sources and (best := sizes.index(min(sizes))) < len(lists):
            return self._page_by_segment(self.groups[best], after, limit)
        if sources and min(sizes) < MOST_TO_SORT:
            return self._sorted(sources[best], after, limit)
        walk = select(TURN.time, TURN.pk).where(*self._row_conditions(), *self._other_conditions(TURN.time, TURN.pk))
        return self._fetch(walk, TURN.time, TURN.pk, after, limit)

    def _size(self, source: Select[*tuple[Any, ...]]) -> int:
        return self.db.scalar(select(func.count()).select_from(source.limit(MOST_TO_SORT).subquery())) or 0

    def _page_by_segment(self, group: list[int], after: Position, limit: int) -> list[Position]:
        """Return the next matching positions by reading the turn list of each segment in `group`."""
        listed, found = members.alias("listed"), []
        time, pk = listed.c.time, listed.c.turn
        query = select(time, pk).where(*self._other_conditions(time, pk, but=group))
        if self.wanted.min_latency_ms is not None:
            query = query.where(exists().where(TURN.pk == pk, *self._row_conditions()))
        for segment in group:
            found += self._fetch(query.where(listed.c.segment == segment), time, pk, after, limit)
        return sorted(set(found), reverse=self.newest_first)[:limit]

    def _sorted(self, source: Select[*tuple[Any, ...]] | None, after: Position | None, limit: int) -> list[Position]:
        """Return the next matching positions by sorting all the turns that `source` selects.

        With no `source`, it sorts all the turns of the filter's sessions or users.
        """
        time = TURN.time + 0  # Keeps the planner off the index on time.
        query = select(TURN.time, TURN.pk).where(
            *self._row_conditions(), *self._other_conditions(TURN.time, TURN.pk, but=source)
        )
        return self._fetch(query if source is None else query.where(TURN.pk.in_(source)), time, TURN.pk, after, limit)

    def _indexes(self) -> list[Select[*tuple[Any, ...]]]:
        found = [] if self.matches is None else [self.matches]
        if self.wanted.verdict and set(_values(self.wanted.verdict)).issubset(verdicts.RARE_STATUSES):
            found.append(select(VERDICT.turn).where(*self._judged(), verdicts.RARE))
        if self.wanted.signal:
            found.append(select(signals.c.turn).where(signals.c.name.in_(_values(self.wanted.signal))))
        if self.wanted.outcome:
            found.append(select(outcomes.c.turn).where(outcomes.c.name.in_(_values(self.wanted.outcome))))
        return found

    def _judged(self) -> list[ColumnElement[bool]]:
        return [
            VERDICT.series.in_(self.series),
            *([VERDICT.status.in_(_values(self.wanted.verdict))] if self.wanted.verdict else []),
        ]

    def _not_superseded(self) -> list[ColumnElement[bool]]:
        other = verdicts.verdicts.alias("other").c
        decided = (other.turn == VERDICT.turn, other.status.in_(verdicts.DECIDED))
        return [
            or_(VERDICT.series != pk, ~exists().where(*decided, other.series.in_(later)))
            for pk in self.series
            if not self.wanted.version and (later := self.successors.get(pk))
        ]

    def _row_conditions(self) -> list[ColumnElement[bool]]:
        """Return the filter's conditions on the turn's own row."""
        wanted = self.wanted
        tests: list[ColumnElement[bool]] = [TURN.stream.in_(self.streams)]
        tests += [
            c.in_(ids) for c, ids in ((TURN.session_id, wanted.session_ids), (TURN.user_id, wanted.user_ids)) if ids
        ]
        if wanted.min_latency_ms is not None:
            tests.append(TURN.latency_ms >= wanted.min_latency_ms)
        return tests

    def _other_conditions(
        self, time: Number, pk: Number, *, but: object = None, among: tuple[int, int] | None = None
    ) -> list[ColumnElement[bool]]:
        """Return the filter's conditions on other tables, except `but`, which the caller's query already applies.

        `among` is the range of pks that can match.
        """
        wanted, tests = self.wanted, list[ColumnElement[bool]]()
        if wanted.max_pk is not None:
            tests.append(pk + 0 <= wanted.max_pk)
        if self.matches is not None and self.matches is not but:
            matches = self.matches.where(self.matches.selected_columns[0].between(*among)) if among else self.matches
            tests.append((pk + 0).in_(matches))
        if wanted.signal:
            tests.append(exists().where(signals.c.turn == pk, signals.c.name.in_(_values(wanted.signal))))
        if wanted.outcome:
            tests.append(exists().where(outcomes.c.turn == pk, outcomes.c.name.in_(_values(wanted.outcome))))
        if wanted.judge or wanted.version or wanted.verdict:
            tests.append(exists().where(VERDICT.turn == pk, *self._judged(), *self._not_superseded()))
        for group in self.groups:
            if group is not but:
                tests.append(exists().where(members.c.segment.in_(group), members.c.time == time, members.c.turn == pk))
        return tests

    def _in_order(
        self,
        query: Select[*tuple[Any, ...]],
        time: Number,
        pk: Number,
        after: Position | None,
        up_to: Position | None = None,
    ) -> Select[*tuple[Any, ...]]:
        # One pair of bounds on time: given several, SQLite may seek by the looser.
        since, until = self.wanted.since, self.wanted.until
        low, high = (up_to, after) if self.newest_first else (after, up_to)
        if low:
            since, query = max(since, low[0]), query.where(or_(time > low[0], pk >= low[1] + (low is after)))
        if high:
            until, query = min(until, high[0] + 1), query.where(or_(time < high[0], pk <= high[1] - (high is after)))
        order = (time.desc(), pk.desc()) if self.newest_first else (time, pk)
        return query.where(time >= since, time < until).order_by(*order)

    def _fetch(
        self, query: Select[*tuple[Any, ...]], time: Number, pk: Number, after: Position | None, limit: int
    ) -> list[Position]:
        rows: Sequence[Any] = self.db.execute(self._in_order(query, time, pk, after).limit(limit)).all()
        return [(row[0], row[1]) for row in rows]
