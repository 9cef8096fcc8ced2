"""Schema changes for people, tokens and the audit trail."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, PrimaryKeyConstraint, Text

revision = "0009"
down_revision = "0008"

Serial = BigInteger().with_variant(Integer(), "sqlite")
Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "audit",
        Column("pk", Serial, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("who", Text, nullable=False),
        Column("via", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("project", Key),
        Column("target", Text),
        PrimaryKeyConstraint("pk", name="audit_key"),
    )
    op.create_index("audit_by_time_pk", "audit", ["time", "pk"])
