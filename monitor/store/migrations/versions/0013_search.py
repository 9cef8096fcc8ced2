"""Marks the search entries that lack the ids in tool arguments and metadata. A job adds those afterwards."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute(
        "INSERT INTO state (name, value) SELECT 'search.without_ids_up_to', CAST(pk AS text) "
        "FROM turns ORDER BY pk DESC LIMIT 1"
    )
