"""Add failure modes, the failures that belong to them, and their hourly counts."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name, type_ in types.items()]


def upgrade() -> None:
    op.create_table(
        "failure_modes",
        *_required(pk=SERIAL, id=KEY, project=KEY, origin=sa.Text, title=sa.Text, description=sa.Text),
        *_required(pattern=sa.Text, state=sa.Text),
        sa.Column("state_since", sa.BigInteger),
        sa.Column("fix_shipped", sa.BigInteger),
        *_required(edited=sa.Boolean),
        sa.Column("merged_into", sa.BigInteger),
        *_required(named_in_call=sa.Integer, progress=sa.Text),
        sa.PrimaryKeyConstraint("pk", name="failure_modes_key"),
        sa.UniqueConstraint("id", name="failure_modes_unique_id"),
    )
    op.create_index("failure_modes_by_project", "failure_modes", ["project"])
    op.create_table(
        "failure_keys",
        *_required(key=KEY, mode=SERIAL),
        sa.PrimaryKeyConstraint("key", name="failure_keys_key"),
        sa.ForeignKeyConstraint(["mode"], ["failure_modes.pk"], "failure_keys_to_failure_modes", ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("failure_keys_by_mode", "failure_keys", ["mode"])
    op.create_table(
        "failures",
        *_required(turn=SERIAL, source=KEY, stream=sa.BigInteger, time=sa.BigInteger, series=sa.BigInteger),
        sa.Column("key", KEY),
        *_required(mode=sa.BigInteger, pinned=sa.Boolean, read_in_call=sa.Integer),
        sa.PrimaryKeyConstraint("turn", "source", name="failures_key"),
        sa.ForeignKeyConstraint(["turn"], ["turns.pk"], "failures_to_turns", ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("failures_by_mode_time", "failures", ["mode", "time"])
    op.create_index("failures_by_stream_time", "failures", ["stream", "time"])
    op.create_table(
        "failure_counts",
        *_required(stream=sa.BigInteger, hour=sa.BigInteger, mode=sa.BigInteger, series=sa.BigInteger),
        *_required(turns=sa.Integer, weight=sa.Double, session_squares=sa.Double),
        *_required(first_time=sa.BigInteger, last_time=sa.BigInteger, users=sa.LargeBinary, segments=sa.Text),
        sa.PrimaryKeyConstraint("stream", "hour", "mode", "series", name="failure_counts_key"),
    )
    op.create_index("failure_counts_by_mode_hour", "failure_counts", ["mode", "hour"])
    _note_stored_turns()


def _note_stored_turns() -> None:
    """Leave the grouping of the turns stored so far to a job, so that the upgrade itself is quick."""
    db = op.get_bind()
    last = db.scalar(sa.text("SELECT max(pk) FROM turns"))
    if last is None:
        return
    progress = json.dumps({"last_turn": last, "remaining_up_to": last})
    db.execute(
        sa.text("INSERT INTO state (name, value) VALUES ('failure_backfill', :progress)"), {"progress": progress}
    )
