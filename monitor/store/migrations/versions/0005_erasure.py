"""Lets erasure find traces that are not turns, lets feedback expire by itself, and lists pseudonymous projects."""

import json

from alembic import op
from sqlalchemy import BigInteger, Column, text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "trace_owners",
        Column("owner", BigInteger, primary_key=True, autoincrement=False),
        Column("trace", BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    # Owner 0 marks the traces that the first erasure must read, because no turn says whose they are.
    op.execute(
        """INSERT INTO trace_owners SELECT 0, pk FROM traces WHERE NOT expired AND NOT EXISTS
        (SELECT 1 FROM turns WHERE turns.pk = traces.pk AND turns.revision = traces.revision)"""
    )

    op.add_column("feedback", Column("text_arrived", BigInteger))
    # Dated feedback did not record its arrival. It takes its turn's, or else the last time that the store was written.
    op.execute(
        """UPDATE feedback SET text_arrived = CASE WHEN NOT dated THEN time ELSE coalesce(
            (SELECT arrived FROM traces WHERE about = 'turn' AND id = about_id AND traces.project = feedback.project),
            (SELECT max(last_time) FROM counters), time) END
        WHERE comment IS NOT NULL OR substr(value, 1, 1) = '"'"""
    )
    has_text = text("text_arrived IS NOT NULL")
    op.create_index(
        "feedback_by_text_arrived", "feedback", ["text_arrived"], sqlite_where=has_text, postgresql_where=has_text
    )

    db = op.get_bind()
    tables = ("traces", "feedback", "changes")
    query = " UNION ".join(f"SELECT project FROM {table} WHERE substr(project, 1, 5) = 'anon-'" for table in tables)
    if projects := sorted(db.scalars(text(query))):
        db.execute(text("INSERT INTO state VALUES ('pseudonymous_projects', :names)"), {"names": json.dumps(projects)})
