"""What the store's modules share: the schema's root, column types, and statements that differ by database."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import orjson
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Dialect,
    Integer,
    MetaData,
    Select,
    Table,
    Text,
    TypeDecorator,
    any_,
    func,
    literal,
    select,
    true,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

from monitor.core.projects import Projects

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
    """Return whether the connection is to PostgreSQL, and not to SQLite."""
    return db.dialect.name == "postgresql"


def insert(db: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that can take ON CONFLICT."""
    return postgresql.insert(table) if is_postgres(db) else sqlite.insert(table)


def insert_missing(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, leaving out those that conflict with a stored one."""
    if rows:
        db.execute(insert(db, table).on_conflict_do_nothing(), rows)


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, or overwrite the given columns of those whose primary key exists."""
    if rows:
        statement = insert(db, table)
        changes = {name: statement.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        db.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)


def insert_rows(db: Connection, table: Table, rows: Sequence[tuple[Any, ...]], *, only_missing: bool = False) -> None:
    """Insert tuples of all the columns straight through the driver, which is several times faster than from dicts.

    With `only_missing`, rows that conflict with a stored one are left out.
    """
    conflict = " ON CONFLICT DO NOTHING" if only_missing else ""
    _for_each_row(db, f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(table.c))}){conflict}", rows)


def upsert_rows(db: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Do as `upsert` with tuples of the named columns, straight through the driver. The first is the primary key."""
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns[1:])
    into = f"{table.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    _for_each_row(db, f"INSERT INTO {into} ON CONFLICT ({columns[0]}) DO UPDATE SET {changes}", rows)


def update_rows(db: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Set columns from tuples, straight through the driver. The last column is the primary key."""
    changes = ", ".join(f"{name} = ?" for name in columns[:-1])
    _for_each_row(db, f"UPDATE {table.name} SET {changes} WHERE {columns[-1]} = ?", rows)


def _for_each_row(db: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        db.exec_driver_sql(statement.replace("?", "%s") if is_postgres(db) else statement, list(rows))


def new_pks(db: Connection, table: Table, count: int) -> Sequence[int]:
    """Return primary keys for rows that this transaction is about to insert."""
    if is_postgres(db):
        sequence = func.pg_get_serial_sequence(table.name, "pk")
        return db.scalars(select(func.nextval(sequence)).select_from(func.generate_series(1, count))).all()
    first = (db.scalar(select(func.max(table.c.pk))) or 0) + 1
    return range(first, first + count)


def among(db: Connection, column: ColumnElement[Any], values: Iterable[int] | Iterable[str]) -> ColumnElement[bool]:
    """Return the condition `column IN values`, for any number of values: they travel as one parameter."""
    if is_postgres(db):
        return column == any_(_array(values, column))
    return column.bool_op("IN")(_JsonItems(orjson.dumps(list(values)).decode()))


class _JsonItems(FunctionElement[Any]):
    """The items of a JSON array as a subquery, on SQLite. It is far quicker to build than the same `select`."""

    inherit_cache = True


@compiles(_JsonItems)
def _json_items_as_sql(items: _JsonItems, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT value FROM json_each({compiler.process(items.clauses, **options)}))"


def in_projects(column: ColumnElement[str], projects: Projects) -> ColumnElement[bool]:
    """Return the condition that `column` names one of the projects."""
    return true() if projects.names is None else column.in_(projects.names)


def rows_from_arrays(columns: Iterable[ColumnElement[Any]], rows: Sequence[tuple[Any, ...]]) -> Select[Any]:
    """Return a PostgreSQL query that gives these rows in order, so that one statement can insert them all."""
    types = (Text() if column.type.python_type is str else column.type for column in columns)
    arrays = zip(zip(*rows, strict=True), types, strict=True)
    return select(*(func.unnest(literal(list(values), postgresql.ARRAY(type_))) for values, type_ in arrays))


def column_of(db: Connection, values: Iterable[T], type_: type[TypeEngine[T]]) -> ColumnElement[T]:
    """Return a column to select from, with a row for each of these values."""
    if is_postgres(db):
        return func.unnest(literal(list(values), postgresql.ARRAY(type_))).column_valued("value")
    return func.json_each(orjson.dumps(list(values)).decode()).table_valued("value").c.value


def _array(values: Iterable[Any], like: ColumnElement[Any]) -> ColumnElement[Any]:
    return literal(list(values), postgresql.ARRAY(Text if like.type.python_type is str else BigInteger))


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Split the values of an IN list, to stay under the databases' limits on parameters."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk
