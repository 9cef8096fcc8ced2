"""Verdicts' values and steps, the probabilities of judges that have a rate of their own, and batch backfills."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("reasons", sa.Column("steps", sa.Text))
    op.add_column("replies", sa.Column("value", sa.Text))
    op.create_table(
        "verdict_values",
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("series", sa.BigInteger, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("turn", "series", name="verdict_values_key"),
        sa.ForeignKeyConstraint(
            ["turn", "series"],
            ["verdicts.turn", "verdicts.series"],
            name="verdict_values_to_verdicts",
            ondelete="CASCADE",
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "judge_probabilities",
        sa.Column("turn", SERIAL, nullable=False, autoincrement=False),
        sa.Column("series", sa.BigInteger, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("unflagged_probability", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("turn", "series", name="judge_probabilities_key"),
        sa.ForeignKeyConstraint(["turn"], ["turns.pk"], name="judge_probabilities_to_turns", ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "judge_batches",
        sa.Column("pk", SERIAL, nullable=False),
        sa.Column("series", sa.BigInteger, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("charged", sa.Text, nullable=False),
        sa.Column("handle", sa.Text),
        sa.PrimaryKeyConstraint("pk", name="judge_batches_key"),
    )
    op.create_table(
        "judge_batch_turns",
        sa.Column("turn", SERIAL, nullable=False, autoincrement=False),
        sa.Column("series", sa.BigInteger, nullable=False),
        sa.Column("rank", sa.BigInteger, nullable=False),
        sa.Column("batch", sa.BigInteger),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("turn", "series", name="judge_batch_turns_key"),
        sa.ForeignKeyConstraint(["turn"], ["turns.pk"], name="judge_batch_turns_to_turns", ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("judge_batch_turns_by_series_batch_rank", "judge_batch_turns", ["series", "batch", "rank"])
