"""The turns from which the review queue picks, and which of them each person has open or has skipped."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import BigInteger, Column, ColumnElement, Connection, Table, Text, delete, exists, select

from monitor.store.signals import signals
from monitor.store.sql import Key, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT
from monitor.store.traces import traces
from monitor.store.turns import turn_column, turns
from monitor.store.verdicts import Series, verdicts

Source = Literal["judged", "unskipped", "failed", "signalled"]

review_assignments = Table(
    "review_assignments",
    metadata,
    turn_column(),
    Column("judge", Key, primary_key=True),
    Column("person", Key, primary_key=True),
    Column("ticket", Text),
    Column("until", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Assignment:
    """A turn that the queue gave to a person, who has not labelled it."""

    turn: int
    judge: str
    person: str
    ticket: str | None
    """How it was picked, while the person has it open. None once they have skipped it."""
    until: int


def candidates(
    db: Connection, source: Source, stream: int, periods: Iterable[tuple[int, int]], series: Series | None
) -> list[int]:
    """Return the pks of a source's turns that still have their text. It reads only the turns of these periods.

    The sources are the turns that the judge passed or failed, that it did not skip, that it failed, and that have a
    signal but no failing verdict. With no `series`, the first two are all turns, and any judge's failure counts.
    """
    has_text = ~exists().where(traces.c.pk == turns.c.pk, traces.c.expired)
    query = select(turns.c.pk).where(turns.c.stream == stream, *_conditions(source, series), has_text)
    query = query.order_by(turns.c.time, turns.c.pk)
    return [pk for start, end in periods for pk in db.scalars(query.where(turns.c.time >= start, turns.c.time < end))]


def _conditions(source: Source, series: Series | None) -> list[ColumnElement[bool]]:
    def has_verdict(*statuses: str) -> ColumnElement[bool]:
        own = [verdicts.c.series == series.pk] if series else []
        return exists().where(verdicts.c.turn == turns.c.pk, *own, verdicts.c.status.in_(statuses))

    judged = [has_verdict("pass", "fail")] if series else []
    match source:
        case "judged":
            return judged
        case "unskipped":
            return [~has_verdict("skipped")] if series else []
        case "failed":
            return [has_verdict("fail")]
        case "signalled":
            return [exists().where(signals.c.turn == turns.c.pk), ~has_verdict("fail"), *judged]


def assignments(db: Connection, stream: int, since: int, until: int, judge: str, now: int) -> list[Assignment]:
    """Return everybody's unexpired assignments on a stream's turns of a period, the latest first."""
    own = review_assignments.c
    in_period = exists().where(
        turns.c.pk == own.turn, turns.c.stream == stream, turns.c.time + 0 >= since, turns.c.time + 0 < until
    )
    query = select(review_assignments).where(own.judge == judge, own.until > now, in_period)
    return [Assignment(*row) for row in db.execute(query.order_by(own.until.desc(), own.turn))]


def assign(db: Connection, assignment: Assignment, now: int) -> None:
    """Store an assignment in place of the person's earlier one for that turn, and delete all that have expired."""
    db.execute(delete(review_assignments).where(review_assignments.c.until <= now))
    upsert(db, review_assignments, [asdict(assignment)])


def release(db: Connection, turn: int, judge: str, person: str) -> None:
    """Delete a person's assignment of a turn."""
    own = review_assignments.c
    db.execute(delete(review_assignments).where(own.turn == turn, own.judge == judge, own.person == person))
