"""Blocks of busy hours, the totals of expired turns, and the index from which sessions are sampled."""

from hashlib import blake2b

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FOREVER = 2**30 * 3_600_000_000


def upgrade() -> None:
    op.create_table(
        "rollup_blocks",
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("width", sa.BigInteger, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("stream", "kind", "width", "start", name="rollup_blocks_key"),
    )
    op.create_table(
        "rollup_changes",
        sa.Column("pk", SERIAL, nullable=False),
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("hour", sa.BigInteger, nullable=False),
        sa.Column("kind", KEY, nullable=False),
        sa.Column("times", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("pk", name="rollup_changes_key"),
    )
    op.create_index("rollup_changes_by_stream_hour", "rollup_changes", ["stream", "hour"])
    op.create_table(
        "expired_totals",
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("hour", sa.BigInteger, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("first_time", sa.BigInteger, nullable=False),
        sa.Column("last_time", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("stream", "hour", name="expired_totals_key"),
    )
    op.create_index("expired_totals_by_hour", "expired_totals", ["hour"])
    op.create_table(
        "expired_failures",
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("stream", "hour", "mode", "series")),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sa.Column("session_squares", sa.Double, nullable=False),
        sa.Column("first_time", sa.BigInteger, nullable=False),
        sa.Column("last_time", sa.BigInteger, nullable=False),
        sa.Column("users", sa.LargeBinary, nullable=False),
        sa.Column("segments", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("stream", "hour", "mode", "series", name="expired_failures_key"),
    )
    op.add_column("checkpoints", sa.Column("digest", sa.BigInteger, nullable=False, server_default="0"))
    op.create_index("alerts_by_resolved_at", "alerts", ["resolved_at"])
    op.create_index(
        "traces_expired_by_arrived",
        "traces",
        ["arrived"],
        sqlite_where=sa.text("expired = 1"),
        postgresql_where=sa.text("expired"),
    )
    op.create_index("lookups_by_about_id", "lookups", ["about_id"])
    _index_sampled_turns()
    # The earlier rollups stay readable. Counting them again gives busy hours their blocks, and latencies their ranges.
    op.execute(
        "INSERT INTO work (stage, key, due, since, changed) "
        "SELECT 'old_rollups', '[' || CAST(stream AS TEXT) || ',' || CAST(hour AS TEXT) || ']', "
        f"{FOREVER}, {FOREVER}, TRUE FROM rollups"
    )


def _index_sampled_turns() -> None:
    table = op.create_table(
        "sampled_turns",
        sa.Column("stream", sa.BigInteger, nullable=False),
        sa.Column("level", sa.SmallInteger, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("stream", "level", "time", "turn", name="sampled_turns_key"),
        sqlite_with_rowid=False,
    )
    query = sa.text(
        "SELECT t.pk, t.stream, t.time, COALESCE(NULLIF(t.session_id, ''), (SELECT id FROM traces WHERE pk = t.pk)) "
        "FROM turns t WHERE t.pk > :last ORDER BY t.pk LIMIT 20000"
    )
    db, last = op.get_bind(), 0
    while turns := db.execute(query, {"last": last}).all():
        rows = [{"stream": stream, "level": _level(id_), "time": time, "turn": pk} for pk, stream, time, id_ in turns]
        if indexed := [row for row in rows if row["level"] >= 2]:
            db.execute(table.insert(), indexed)
        last = turns[-1].pk


def _level(id_: str) -> int:
    return 16 - int.from_bytes(blake2b(id_.encode(), digest_size=2, person=b"level").digest()).bit_length()
