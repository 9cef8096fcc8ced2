"""Blocks of busy hours, the totals of expired turns, and a queue of the hours that an earlier release counted."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
FOREVER = 2**30 * 3_600_000_000


def upgrade() -> None:
    op.create_table(
        "rollup_blocks",
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("width", sa.BigInteger, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("stream", "width", "start", name="rollup_blocks_key"),
    )
    op.create_table(
        "rollup_changes",
        sa.Column("pk", SERIAL, nullable=False),
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("hour", sa.BigInteger, nullable=False),
        sa.Column("times", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("pk", name="rollup_changes_key"),
    )
    op.create_index("rollup_changes_by_stream_hour", "rollup_changes", ["stream", "hour"])
    op.create_table(
        "expired_totals",
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("hour", sa.BigInteger, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("stream", "hour", name="expired_totals_key"),
    )
    op.create_index(
        "traces_expired_by_arrived",
        "traces",
        ["arrived"],
        sqlite_where=sa.text("expired = 1"),
        postgresql_where=sa.text("expired"),
    )
    op.create_index("lookups_by_about_id", "lookups", ["about_id"])
    # The earlier rollups stay readable. Counting them again gives busy hours their blocks, and latencies their ranges.
    op.execute(
        "INSERT INTO work (stage, key, due, since, changed) "
        "SELECT 'old_rollups', '[' || CAST(stream AS TEXT) || ',' || CAST(hour AS TEXT) || ']', "
        f"{FOREVER}, {FOREVER}, TRUE FROM rollups"
    )
