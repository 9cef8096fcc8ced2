"""Gives an alert its own summary and further record fields, and shares the false-alarm budget by day."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, PrimaryKeyConstraint, Text, false

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("alerts", Column("summary", Text))
    op.add_column("alerts", Column("details", Text, nullable=False, server_default="{}"))
    op.add_column("alerts", Column("pinned", Boolean, nullable=False, server_default=false()))
    # The detector is about to read all history again by other rules. That must not take away what people have seen.
    op.execute("UPDATE alerts SET pinned = TRUE")
    op.create_table(
        "budget_shares",
        Column("day", BigInteger, nullable=False),
        Column("stream", BigInteger, nullable=False),
        Column("halvings", Integer, nullable=False),
        PrimaryKeyConstraint("day", "stream", name="budget_shares_key"),
        sqlite_with_rowid=False,
    )
