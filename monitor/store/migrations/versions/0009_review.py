"""Keys labels by person as well as by turn and judge, and adds the review queue's assignments."""

from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    PrimaryKeyConstraint,
    Text,
    text,
)

revision = "0009"
down_revision = "0008"

SERIAL = BigInteger().with_variant(Integer(), "sqlite")
KEY = Text().with_variant(Text(collation="C"), "postgresql")
KEPT = 'turn, judge, label, time, random, probability, category, "by", note, replaced'


def upgrade() -> None:
    # SQLite cannot change a primary key, so the table is made anew on both databases.
    op.execute("CREATE TABLE labels_before AS SELECT * FROM labels")
    op.drop_table("labels")
    op.create_table(
        "labels",
        _turn("labels", "traces"),
        Column("judge", KEY, nullable=False),
        Column("person", KEY, nullable=False),
        Column("settles", Boolean, nullable=False),
        Column("position", Integer, nullable=False),
        Column("label", Text, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("random", Boolean, nullable=False),
        Column("probability", Double),
        Column("among_judged", Boolean, nullable=False),
        Column("category", Text),
        Column("by", Text),
        Column("note", Text),
        Column("replaced", Text),
        PrimaryKeyConstraint("turn", "judge", "person", "settles", name="labels_key"),
    )
    op.execute(
        f"""INSERT INTO labels ({KEPT}, person, settles, position, among_judged)
        SELECT {KEPT}, '', false, 0, false FROM labels_before"""
    )
    op.drop_table("labels_before")
    # In Python, since SQLite lowers the case of ASCII letters only.
    db = op.get_bind()
    for name in db.scalars(text('SELECT DISTINCT "by" FROM labels WHERE "by" IS NOT NULL')).all():
        person = " ".join(name.casefold().split())
        db.execute(text('UPDATE labels SET person = :person WHERE "by" = :name'), {"person": person, "name": name})

    op.create_table(
        "review_assignments",
        _turn("review_assignments", "turns"),
        Column("judge", KEY, nullable=False),
        Column("person", KEY, nullable=False),
        Column("ticket", Text),
        Column("until", BigInteger, nullable=False),
        PrimaryKeyConstraint("turn", "judge", "person", name="review_assignments_key"),
    )


def _turn(table: str, target: str) -> Column[Any]:
    key = ForeignKey(f"{target}.pk", ondelete="CASCADE", name=f"{table}_to_{target}")
    return Column("turn", SERIAL, key, nullable=False, autoincrement=False)
