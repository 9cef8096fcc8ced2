"""Gives an alert its own summary and further record fields."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("alerts", Column("summary", Text))
    op.add_column("alerts", Column("details", Text, nullable=False, server_default="{}"))
