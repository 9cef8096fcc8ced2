"""Queries for the turns that went wrong, and stores people's decisions on the cases made from them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    delete,
    exists,
    or_,
    select,
    union,
)

from monitor.store.failures import failures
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
    """A person's decision on the case made of a turn, with the case as they left it."""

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
    """Return a period's latest turns that still have their text, oldest first."""
    return [summary_from_row(row) for row in db.execute(_latest(streams, since, until, limit))][::-1]


def start_of_latest(db: Connection, streams: Collection[int], since: int, until: int, count: int) -> int:
    """Return the time from which a period has about `count` turns, or `since` if it has no more than that."""
    period = (turns.c.time >= since, turns.c.time < until, turns.c.stream.in_(streams))
    time = db.scalar(select(turns.c.time).where(*period).order_by(turns.c.time.desc()).offset(count).limit(1))
    return since if time is None else int(time)


def latest_suspects(
    db: Connection, streams: Collection[int], since: int, until: int, limit: int, *, by_time: bool = False
) -> list[TurnSummary]:
    """As `latest_turns`, among those that a judge or a person failed, or that raised a signal.

    It reads the ids of all failures ever stored, which is quickest for a long period. With `by_time` it walks back
    through the period's turns and stops at the limit, so that the length of the history does not matter.
    """
    sources = (
        select(verdicts.c.turn).where(verdicts.c.status == "fail", *([] if by_time else [RARE])),
        select(signals.c.turn),
        select(labels.c.turn).where(labels.c.label == "fail"),
    )
    if by_time:
        is_suspect = or_(*(source.where(source.selected_columns[0] == turns.c.pk).exists() for source in sources))
    else:
        is_suspect = turns.c.pk.in_(union(*sources))
    return [summary_from_row(row) for row in db.execute(_latest(streams, since, until, limit).where(is_suspect))][::-1]


def of_sessions(db: Connection, session_ids: Collection[str]) -> dict[tuple[str, str | None], list[TurnSummary]]:
    """Return the sessions' turns that still have their text, by project and session."""
    found = defaultdict(list)
    for chunk in chunks(session_ids):
        for head in map(
            summary_from_row, db.execute(select_summaries().where(turns.c.session_id.in_(chunk), ~traces.c.expired))
        ):
            found[head.project, head.session_id].append(head)
    return found


def all_reviews(db: Connection, streams: Collection[int]) -> list[Review]:
    """Return the streams' decisions and drafts, oldest first."""
    in_streams = exists().where(turns.c.pk == reviews.c.turn, turns.c.stream.in_(streams))  # A join scans the turns.
    query = select(reviews).where(in_streams).order_by(reviews.c.time, reviews.c.turn)
    return [Review(*row) for row in db.execute(query)]


def review_of(db: Connection, turn: int) -> Review | None:
    """Return the decision on the case made of this turn, if there is one."""
    row = db.execute(select(reviews).where(reviews.c.turn == turn)).first()
    return Review(*row) if row else None


def review_of_case(db: Connection, case_id: str, stream: int) -> Review | None:
    """Return the stream's decision on the case with this id, whichever turn the case was made of."""
    in_stream = exists().where(turns.c.pk == reviews.c.turn, turns.c.stream == stream)
    row = db.execute(select(reviews).where(reviews.c.id == case_id, in_stream).order_by(reviews.c.turn)).first()
    return Review(*row) if row else None


def _in_mode(mode: int) -> ColumnElement[bool]:
    return exists().where(failures.c.turn == reviews.c.turn, failures.c.mode == mode)


def reviewed_turns_of_mode(db: Connection, mode: int) -> set[int]:
    """Return the pks of a failure mode's turns that have a decision or a draft."""
    return set(db.scalars(select(reviews.c.turn).where(_in_mode(mode))))


def accepted_case_ids(db: Connection, mode: int) -> list[str]:
    """Return the ids of the accepted cases that were made of a failure mode's turns, sorted."""
    return sorted(set(db.scalars(select(reviews.c.id).where(reviews.c.state == "accepted", _in_mode(mode)))))


def save_review(db: Connection, review: Review, *, replaces: Review | None) -> None:
    """Store a decision in place of the one that it `replaces`, which may be on another turn of the same case."""
    if replaces and replaces.turn != review.turn:
        db.execute(delete(reviews).where(reviews.c.turn == replaces.turn))
    upsert(db, reviews, [asdict(review)])
