"""The first schema, as plain SQL, so that no later change to a table's definition alters it."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    db = op.get_bind()
    script = Path(__file__).with_name(f"0001_{db.dialect.name}.sql").read_text(encoding="utf-8")
    for statement in script.split(";")[:-1]:
        db.exec_driver_sql(statement)
