"""Schema changes for people, tokens and the audit trail."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Integer, PrimaryKeyConstraint, Text, UniqueConstraint

revision = "0008"
down_revision = "0007"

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
        Column("detail", Text),
        PrimaryKeyConstraint("pk", name="audit_key"),
    )
    op.create_index("audit_by_time_pk", "audit", ["time", "pk"])
    op.create_table(
        "accounts",
        Column("folded_name", Key, nullable=False),
        Column("name", Text, nullable=False),
        Column("password_hash", Text),
        Column("grants", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("removed", Boolean, nullable=False),
        PrimaryKeyConstraint("folded_name", name="accounts_key"),
    )
    op.create_table(
        "tokens",
        Column("hash", Key, nullable=False),
        Column("name", Key, nullable=False),
        Column("role", Text, nullable=False),
        Column("projects", Text),
        Column("created", BigInteger, nullable=False),
        Column("created_by", Text, nullable=False),
        PrimaryKeyConstraint("hash", name="tokens_key"),
        UniqueConstraint("name", name="tokens_unique_name"),
    )
    op.create_table(
        "logins",
        Column("hash", Key, nullable=False),
        Column("kind", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("groups", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("created", BigInteger, nullable=False),
        Column("expires", BigInteger, nullable=False),
        PrimaryKeyConstraint("hash", name="logins_key"),
    )
