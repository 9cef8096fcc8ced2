"""Derived traces, feedback that named no project, and the mark that traces are read differently from here on."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "derived_traces",
        sa.Column("trace", sa.BigInteger, nullable=False),
        sa.Column("source", sa.BigInteger, nullable=False),
        sa.ForeignKeyConstraint(["trace"], ["traces.pk"], name="derived_traces_to_traces", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["source"], ["traces.pk"], name="derived_traces_to_source", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace", name="derived_traces_key"),
    )
    op.create_index("derived_traces_by_source", "derived_traces", ["source"])
    op.add_column("feedback", sa.Column("any_project", sa.Boolean, nullable=False, server_default=sa.false()))
    # The time of the latest turn that the earlier release read. `monitor/turns/upgrade.py` acts on it.
    op.execute(
        "INSERT INTO state (name, value) SELECT 'read_by_earlier_release_until', CAST(latest AS TEXT) "
        "FROM (SELECT max(time) AS latest FROM turns) AS stored WHERE latest IS NOT NULL"
    )
