"""What the store's modules share: the schema's root, column types, and statements that differ by database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import orjson
from sqlalchemy import BigInteger, Connection, Dialect, Integer, MetaData, Table, Text, TypeDecorator
from sqlalchemy.dialects import postgresql, sqlite

T = TypeVar("T")

metadata = MetaData(
    naming_convention={
        "ix": "%(table_name)s_by_%(column_0_N_name)s",
        "uq": "%(table_name)s_unique_%(column_0_N_name)s",
        "fk": "%(table_name)s_to_%(referred_table_name)s",
        "pk": "%(table_name)s_key",
    }
)

# Only a column declared as INTEGER becomes SQLite's rowid.
Serial = BigInteger().with_variant(Integer(), "sqlite")
# Byte order, so that both databases sort as Python does and rows are always locked in one order.
Key = Text().with_variant(Text(collation="C"), "postgresql")


class Json(TypeDecorator[Any]):
    """JSON as plain text. In a column declared JSON, SQLite would turn a bare number into its own type."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return orjson.dumps(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


def is_postgres(db: Connection) -> bool:
    return db.dialect.name == "postgresql"


def insert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)


def insert_missing(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        db.execute(insert(db, table).on_conflict_do_nothing(), rows)


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, or overwrite the given columns of those whose primary key exists."""
    if rows:
        statement = insert(db, table)
        changes = {name: statement.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        db.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Split the values of an IN list, to stay under the databases' limits on parameters."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk
