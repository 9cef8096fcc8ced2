"""Adds judges that are drafted, tried and saved in the dashboard, and the date of each judge's versions."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, Text

revision = "0010"
down_revision = "0009"

KEY = Text().with_variant(Text(collation="C"), "postgresql")


def _draft() -> Column[str]:
    return Column("draft", KEY, primary_key=True)


def _turn(table: str) -> Column[int]:
    target = ForeignKey("turns.pk", ondelete="CASCADE", name=f"{table}_to_turns")
    return Column("turn", BigInteger().with_variant(Integer(), "sqlite"), target, primary_key=True, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "judge_drafts",
        Column("id", KEY, primary_key=True),
        Column("name", KEY, nullable=False),
        Column("project", KEY),
        Column("settings", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("by", Text, nullable=False),
        Column("based_on", Integer, nullable=False),
        Column("failure_mode", Text),
        Column("parent", KEY),
        Column("task", Text),
        Column("problem", Text),
        Column("is_learned", Boolean, nullable=False),
        Column("has_baseline", Boolean, nullable=False),
        Column("is_discarded", Boolean, nullable=False),
    )
    op.create_table(
        "judge_revisions",
        Column("name", KEY, primary_key=True),
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("draft", KEY, nullable=False),
        Column("is_paused", Boolean, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("by", Text, nullable=False),
    )
    op.create_table(
        "judge_draft_turns",
        _turn("judge_draft_turns"),
        _draft(),
        Column("label", Text, nullable=False),
        Column("note", Text, nullable=False),
        Column("judges_reason", Text, nullable=False),
        Column("is_example", Boolean, nullable=False),
    )
    op.create_table(
        "judge_trial_turns",
        _turn("judge_trial_turns"),
        _draft(),
        Column("revision", Integer, nullable=False),
        Column("label", Text, nullable=False),
        Column("is_held_out", Boolean, nullable=False),
        Column("old", Text),
        Column("new", Text, nullable=False),
        Column("reason", Text, nullable=False),
    )
    op.create_index("judge_trial_turns_by_draft", "judge_trial_turns", ["draft"])
    op.create_table(
        "series_history",
        Column("series", BigInteger, primary_key=True, autoincrement=False),
        Column("first_used", BigInteger, nullable=False),
        Column("is_replaced", Boolean, nullable=False),
    )
    # Earlier releases did not record when a version came into use, so the first turn that it judged dates it.
    op.execute(
        """INSERT INTO series_history SELECT verdicts.series, min(turns.time), false
        FROM verdicts JOIN turns ON turns.pk = verdicts.turn GROUP BY verdicts.series"""
    )
