"""Stores each turn's sampling probabilities, and the set of judges that it was sampled for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Column, Connection, Table, bindparam, func, select, update

from monitor.core.clock import HOUR, SECOND
from monitor.store.segments import segments
from monitor.store.sql import Json, Serial, among, chunks, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.turns import members, turns
from monitor.store.verdicts import RARE, judge_probabilities, verdicts
from monitor.store.work import work

# Each set of model judges that has been in use. A turn names one, so that a judge added later is not
# given only those earlier turns that happen to be flagged or revised.
panels = Table(
    "panels",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("series", Json, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


class Probabilities(NamedTuple):
    """A turn's probability of being judged, and what it would be without flags."""

    probability: float
    unflagged: float


@dataclass(frozen=True, slots=True)
class InclusionProbability:
    """A turn's probabilities of being judged. All judges share the first two, but for those in `own`."""

    probability: float
    unflagged: float
    """What the probability would be without flags."""
    offered_to: frozenset[int]
    """The series that judge the turn if it is drawn."""
    own: Mapping[int, Probabilities] = field(default_factory=dict)
    """By series, for the judges that have a rate of their own."""

    def of(self, series: int) -> Probabilities:
        """Return the probabilities that hold for this series."""
        return self.own.get(series) or Probabilities(self.probability, self.unflagged)

    def drawn_for(self, draw: float) -> set[int]:
        """Return the series that judge the turn, given its draw."""
        return {series for series in self.offered_to if draw < self.of(series).probability}


def _panels(db: Connection) -> dict[int, frozenset[int]]:
    return {pk: frozenset(series) for pk, series in db.execute(select(panels))}


def inclusion_probabilities(db: Connection, pks: Collection[int]) -> dict[int, InclusionProbability]:
    """Return the probabilities of those of the turns that have been sampled."""
    known, t = _panels(db), turns.c
    query = select(t.pk, t.probability, t.unflagged_probability, t.panel).where(t.probability.is_not(None))
    rows = (row for chunk in chunks(pks) for row in db.execute(query.where(t.pk.in_(chunk))))
    own: dict[int, dict[int, Probabilities]] = {}
    for pk, series, *both in db.execute(select(judge_probabilities).where(among(db, judge_probabilities.c.turn, pks))):
        own.setdefault(pk, {})[series] = Probabilities(*both)
    return {
        pk: InclusionProbability(p, unflagged, known.get(panel, frozenset()), own.get(pk, {}))
        for pk, p, unflagged, panel in rows
    }


def probability_of(db: Connection, pk: int, series: int) -> float | None:
    """Return the probability that this model judge had of seeing this turn, or None if the turn was not sampled."""
    found = inclusion_probabilities(db, [pk]).get(pk)
    return found.of(series).probability if found else None


def save_inclusion_probabilities(db: Connection, by_turn: Mapping[int, InclusionProbability]) -> None:
    """Store turns' probabilities, in place of any that they had."""
    if not by_turn:
        return
    known = {series: pk for pk, series in _panels(db).items()}
    for series in {chance.offered_to for chance in by_turn.values()} - known.keys():
        known[series] = db.scalars(panels.insert().values(series=sorted(series)).returning(panels.c.pk)).one()
    rows = [
        {"turn": pk, "probability": c.probability, "unflagged_probability": c.unflagged, "panel": known[c.offered_to]}
        for pk, c in by_turn.items()
    ]
    db.execute(update(turns).where(turns.c.pk == bindparam("turn")), rows)
    own = [
        {"turn": pk, "series": series, "probability": probability, "unflagged_probability": unflagged}
        for pk, chance in by_turn.items()
        for series, (probability, unflagged) in chance.own.items()
    ]
    upsert(db, judge_probabilities, own)


def hourly_sizes(db: Connection, pks: Collection[int], since: int, until: int, most: int) -> dict[tuple[int, int], int]:
    """Return the number of turns by segment and hour, counting no further than `most`. `since` is a whole hour."""
    found: dict[tuple[int, int], int] = {}
    for hour in range(since, until, HOUR) if pks else ():
        own = (members.c.segment == segments.c.pk, members.c.time >= hour, members.c.time < hour + HOUR)
        some = select(members.c.time).where(*own).correlate(segments).limit(most).subquery()
        query = select(segments.c.pk, select(func.count()).select_from(some).scalar_subquery())
        found |= {(pk, hour): size for pk, size in db.execute(query.where(among(db, segments.c.pk, pks)))}
    return found


def session_tail(db: Connection, stream: int, session_id: str, limit: int) -> list[int]:
    """Return the pks of a session's latest turns."""
    query = select(turns.c.pk).where(turns.c.session_id == session_id, turns.c.stream == stream)
    return list(db.scalars(query.order_by(turns.c.time.desc(), turns.c.pk.desc()).limit(limit)))


def judged_in_session(db: Connection, stream: int, session_id: str, series: Collection[int]) -> set[int]:
    """Return the pks of the session's turns that have a verdict from these series."""
    own = (turns.c.session_id == session_id, turns.c.stream == stream, verdicts.c.series.in_(series))
    return set(db.scalars(select(turns.c.pk).join_from(turns, verdicts).where(*own)))


def latest_judged(db: Connection, series: Collection[int], limit: int) -> list[int]:
    """Return the times of the latest turns with a verdict from these series, newest first."""
    query = select(turns.c.time).join_from(turns, verdicts).where(verdicts.c.series.in_(series))
    return list(db.scalars(query.order_by(turns.c.time.desc()).limit(limit)))


def wake(db: Connection, stage: str, after: int, rank: int) -> None:
    """Make work that waits for a later day due at `rank`. It keeps its order, which lies within the second."""
    waiting = (work.c.stage == stage, work.c.due > after)
    db.execute(update(work).where(*waiting).values(due=rank + work.c.due % SECOND))


def release(db: Connection, stage: str) -> None:
    """Make a stage's work that was postponed available now."""
    db.execute(
        update(work).where(work.c.stage == stage, work.c.lease == 0, work.c.leased_until > 0).values(leased_until=0)
    )


def count_pending(db: Connection, series: int) -> int:
    """Return how many of the series' verdicts are pending."""
    return db.scalar(select(func.count()).where(RARE, verdicts.c.series == series, verdicts.c.status == "pending")) or 0
