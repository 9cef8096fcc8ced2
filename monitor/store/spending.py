"""What model calls have cost, by the hour in which they were made."""

from dataclasses import asdict, astuple, dataclass, fields

from sqlalchemy import BigInteger, Column, Connection, Double, Table, func, select

from monitor.core.clock import FOREVER, hour_of
from monitor.store.sql import Key, insert, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

spending = Table(
    "spending",
    metadata,
    Column("hour", BigInteger, primary_key=True),
    # A judge's name, or that of another use of the model.
    Column("purpose", Key, primary_key=True),
    Column("model", Key, primary_key=True),
    *(Column(name, Double, nullable=False) for name in ("calls", "unpriced_calls", "input_tokens", "output_tokens")),
    Column("cost_usd", Double, nullable=False),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Spend:
    """The calls, tokens and dollars spent on models.

    The counts are floats, so it can also hold a mean or a forecast.
    """

    calls: float = 0
    unpriced_calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0
    cost_usd: float = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, times: float) -> "Spend":
        return Spend(*(amount * times for amount in astuple(self)))


def add(db: Connection, time: int, purpose: str, model: str, spend: Spend) -> None:
    statement = insert(db, spending).values(hour=hour_of(time), purpose=purpose, model=model, **asdict(spend))
    changes = {name: spending.c[name] + statement.excluded[name] for name in asdict(spend)}
    db.execute(statement.on_conflict_do_update(index_elements=list(spending.primary_key), set_=changes))


def between(db: Connection, since: int, until: int = FOREVER) -> dict[tuple[str, str], Spend]:
    """Return the spend by purpose and model, over every hour that the period touches."""
    sums = [func.sum(spending.c[field.name]) for field in fields(Spend)]
    query = (
        select(spending.c.purpose, spending.c.model, *sums)
        .where(spending.c.hour >= hour_of(since), spending.c.hour < until)
        .group_by(spending.c.purpose, spending.c.model)
        .order_by(spending.c.purpose, spending.c.model)
    )
    return {(purpose, model): Spend(*amounts) for purpose, model, *amounts in db.execute(query)}
