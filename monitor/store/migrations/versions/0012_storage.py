"""Lets a checkpoint be stored as its difference from the next.

From here on, long strings are stored in blocks. That needs no change: an older row is read as a block of one string.
"""

from alembic import op
from sqlalchemy import Boolean, Column, false

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("checkpoints", Column("needs_next", Boolean, nullable=False, server_default=false()))
