"""Schema changes for people, tokens and the audit trail."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass
