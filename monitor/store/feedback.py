"""Feedback. It names its turn or session by id, so it may arrive first."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, Index, Table, Text, case, false, select, text

from judges.turn import Feedback
from monitor.core.part import Score
from monitor.store.sql import Json, Key, chunks, insert, metadata
from monitor.store.text_policy import BUILT_IN

_HAS_TEXT = text("text_arrived IS NOT NULL")

feedback = Table(
    "feedback",
    metadata,
    # `turn` or `session`, and its id.
    Column("about", Key, primary_key=True),
    Column("about_id", Key, primary_key=True),
    Column("project", Key, primary_key=True),
    # The sender's id, else the name.
    Column("key", Key, primary_key=True),
    Column("name", Text, nullable=False),
    Column("value", Json, nullable=False),
    Column("comment", Text),
    Column("time", BigInteger, nullable=False),
    Column("dated", Boolean, nullable=False),
    # When its comment or text value arrived. Null if it has neither, or they have expired.
    Column("text_arrived", BigInteger),
    Index(None, "text_arrived", sqlite_where=_HAS_TEXT, postgresql_where=_HAS_TEXT),
    # The sender named no project, and may write to any. The row moves to the project that has its turn or session.
    Column("any_project", Boolean, nullable=False, server_default=false()),
    info=BUILT_IN,
)

Subject = tuple[str, str, str]
"""A project, `turn` or `session`, and that turn's or session's id."""


@dataclass(frozen=True, slots=True)
class FeedbackEntry:
    """One stored piece of feedback."""

    name: str
    value: bool | float | str
    comment: str | None
    time: int
    dated: bool
    """The time is the sender's, and not that of arrival."""


def subject_of(score: Score) -> Subject:
    """Return the turn that feedback is about, or else its session."""
    return (
        (score.project, "turn", score.turn_id) if score.turn_id else (score.project, "session", str(score.session_id))
    )


def save(db: Connection, scores: Sequence[Score], now: int) -> None:
    """Store feedback. Of two values the later wins: by the sender's time, else by arrival."""
    rows = {}
    for score in sorted(scores, key=lambda score: score.time or now):
        project, about, about_id = subject_of(score)
        key = {"about": about, "about_id": about_id, "project": project, "key": score.id or score.name}
        values = {"name": score.name, "value": score.value, "comment": score.comment, "time": score.time or now}
        values["text_arrived"] = now if score.comment is not None or isinstance(score.value, str) else None
        rows[tuple(key.values())] = key | values | {"dated": score.time is not None, "any_project": score.any_project}
    upsert_rows(db, [rows[key] for key in sorted(rows)])


def upsert_rows(db: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Write rows of the table, each in place of an earlier one with its key."""
    if rows:
        statement = insert(db, feedback)
        new = statement.excluded
        # A resend does not make the text any younger.
        is_resend = (new.value == feedback.c.value) & new.comment.is_not_distinct_from(feedback.c.comment)
        arrived = case((is_resend, feedback.c.text_arrived), else_=new.text_arrived)
        statement = statement.on_conflict_do_update(
            index_elements=list(feedback.primary_key),
            set_={name: new[name] for name in ("name", "value", "comment", "time", "dated", "any_project")}
            | {"text_arrived": arrived},
            where=new.time >= feedback.c.time,
        )
        db.execute(statement, rows)


def about(db: Connection, subjects: Collection[Subject]) -> dict[Subject, list[Feedback]]:
    """Return each subject's feedback, oldest first. A subject without feedback maps to an empty list."""
    found = defaultdict(list)
    for subject, own in with_times(db, subjects).items():
        found[subject] = [Feedback(name=given.name, value=given.value, comment=given.comment) for given in own]
    return found


def with_times(db: Connection, subjects: Collection[Subject]) -> dict[Subject, list[FeedbackEntry]]:
    """Return each subject's feedback with its times, oldest first. A subject without feedback is absent."""
    found: dict[Subject, list[FeedbackEntry]] = {}
    for chunk in chunks({about_id for _, _, about_id in subjects}):
        query = select(feedback).where(feedback.c.about.in_(("turn", "session")), feedback.c.about_id.in_(chunk))
        for row in db.execute(query.order_by(feedback.c.time, feedback.c.key)):
            given = FeedbackEntry(row.name, row.value, row.comment, row.time, row.dated)
            found.setdefault((row.project, row.about, row.about_id), []).append(given)
    return found
