"""The turns that went wrong, and people's decisions on the cases made of them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import BigInteger, Column, Connection, Select, Table, Text, delete, exists, select, union

from monitor.store.labels import labels
from monitor.store.signals import signals
from monitor.store.sql import Json, Key, chunks, metadata, upsert
from monitor.store.text_policy import KEPT_UNTIL_ERASED
from monitor.store.traces import traces
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row, turn_column, turns
from monitor.store.verdicts import RARE, verdicts

reviews = Table(
    "case_reviews",
    metadata,
    turn_column(),
    Column("id", Key, nullable=False, index=True),
    Column("state", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("by", Text),
    # The whole case, since it outlives its turn's text.
    Column("case", Json, nullable=False),
    info=KEPT_UNTIL_ERASED,
)

State = Literal["candidate", "accepted", "rejected"]


@dataclass(frozen=True, slots=True)
class Review:
    turn: int
    id: str
    state: State
    time: int
    by: str | None
    case: dict[str, Any]


def _latest(streams: Collection[int], since: int, until: int, limit: int) -> Select[Any]:
    period = (turns.c.time >= since, turns.c.time < until)
    query = select_summaries().where(*period, turns.c.stream.in_(streams), ~traces.c.expired)
    return query.order_by(turns.c.time.desc(), turns.c.pk.desc()).limit(limit)


def latest_turns(db: Connection, streams: Collection[int], since: int, until: int, limit: int) -> list[TurnSummary]:
    """Oldest first, and only those that still have their text."""
    return [summary_from_row(row) for row in db.execute(_latest(streams, since, until, limit))][::-1]


def latest_suspects(db: Connection, streams: Collection[int], since: int, until: int, limit: int) -> list[TurnSummary]:
    """As `latest_turns`, among those that a judge or a person failed, or that raised a signal."""
    suspects = union(
        select(verdicts.c.turn).where(RARE, verdicts.c.status == "fail"),
        select(signals.c.turn),
        select(labels.c.turn).where(labels.c.label == "fail"),
    )
    query = _latest(streams, since, until, limit).where(turns.c.pk.in_(suspects))
    return [summary_from_row(row) for row in db.execute(query)][::-1]


def of_sessions(db: Connection, session_ids: Collection[str]) -> dict[tuple[str, str | None], list[TurnSummary]]:
    """The turns that still have their text, by project and session."""
    found = defaultdict(list)
    for chunk in chunks(session_ids):
        for head in map(
            summary_from_row, db.execute(select_summaries().where(turns.c.session_id.in_(chunk), ~traces.c.expired))
        ):
            found[head.project, head.session_id].append(head)
    return found


def all_reviews(db: Connection, streams: Collection[int]) -> list[Review]:
    in_streams = exists().where(turns.c.pk == reviews.c.turn, turns.c.stream.in_(streams))  # A join scans the turns.
    query = select(reviews).where(in_streams).order_by(reviews.c.time, reviews.c.turn)
    return [Review(*row) for row in db.execute(query)]


def review_of(db: Connection, turn: int) -> Review | None:
    row = db.execute(select(reviews).where(reviews.c.turn == turn)).first()
    return Review(*row) if row else None


def save_review(db: Connection, review: Review) -> None:
    """It replaces any decision on the same turn or the same case."""
    db.execute(delete(reviews).where(reviews.c.id == review.id))
    upsert(db, reviews, [asdict(review)])
