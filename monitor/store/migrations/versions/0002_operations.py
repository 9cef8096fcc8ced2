"""Schema changes for stuck work and configuration generations."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "processes",
        sa.Column("id", KEY, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("sections", sa.Text, nullable=False),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="processes_key"),
    )
    op.create_table(
        "problem_causes",
        sa.Column("name", KEY, nullable=False),
        sa.Column("detail", KEY, nullable=False),
        sa.Column("sender", KEY, nullable=False),
        sa.Column("total", sa.BigInteger, nullable=False),
        sa.Column("last_time", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("name", "detail", "sender", name="problem_causes_key"),
    )
    op.create_table(
        "job_timings",
        sa.Column("job", KEY, nullable=False),
        sa.Column("measure", KEY, nullable=False),
        sa.Column("upper_bound", sa.BigInteger, nullable=False),
        sa.Column("batches", sa.BigInteger, nullable=False),
        sa.Column("total", sa.BigInteger, nullable=False),
        sa.Column("last_success", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("job", "measure", "upper_bound", name="job_timings_key"),
    )
    op.create_table(
        "active_projects",
        sa.Column("name_hash", KEY, nullable=False),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("name_hash", name="active_projects_key"),
    )
    op.add_column("work", sa.Column("batch_limit", sa.Integer))
    op.add_column("work", sa.Column("tries_alone", sa.Integer, nullable=False, server_default="0"))
