"""Judges' versions, and their verdicts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Dialect,
    Double,
    ForeignKeyConstraint,
    Index,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    bindparam,
    delete,
    func,
    select,
    text,
)

from judges.titles import Titles, default_titles
from judges.verdict import GradeValue, Status, StepVerdict, Verdict
from monitor.core.judge_projects import applies_in, without_other_projects
from monitor.core.projects import Projects
from monitor.store.sql import Json, Key, Serial, among, chunks, insert_missing, insert_rows, metadata
from monitor.store.text_policy import DELETED_ON_EXPIRY, KEPT_UNTIL_ERASED, NO_CUSTOMER_TEXT
from monitor.store.turns import TurnSummary, turn_column, turns

series = Table(
    "series",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("judge", Key, nullable=False),
    Column("version", Key, nullable=False),
    Column("sampled", Boolean, nullable=False),
    Column("definition", Json, nullable=False),
    UniqueConstraint("judge", "version"),
    info=NO_CUSTOMER_TEXT,
)

# Stored by position, so both may only grow at the end. Nearly every turn has several verdicts, and
# SQLite keeps 0 and 1 in no bytes at all.
STATUSES = ("pass", "skipped", "fail", "error", "pending")
STOCK_REASONS = (
    "",
    "no tool calls",
    "no system prompt",
    "no answer",
    "no documents",
    "no expected answer",
    "no expected tools",
    "no expected source",
    "too few words to tell the language",
)
_STOCK_NUMBERS = {reason: number for number, reason in enumerate(STOCK_REASONS)}

INTERRUPTED = "this version of the judge is no longer configured"
"""Why a turn is skipped if its judge was replaced, paused or removed while the turn waited."""

DECIDED = ("pass", "fail")
RARE_STATUSES = STATUSES[2:]
RARE = text("status >= 2")
"""A query for one of the rare statuses must say this too, or it cannot use their index."""


class StatusNumber(TypeDecorator[str]):
    impl = SmallInteger
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> int | None:
        return None if value is None else STATUSES.index(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> str | None:
        return None if value is None else STATUSES[value]


verdicts = Table(
    "verdicts",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("status", StatusNumber, nullable=False),
    Column("stock_reason", SmallInteger, nullable=False),
    Index(None, "series", "status", sqlite_where=RARE, postgresql_where=RARE),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)

reasons = Table(
    "reasons",
    metadata,
    Column("turn", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    Column("reason", Text, nullable=False),
    # The verdicts on single steps, as a JSON list.
    Column("steps", Text),
    ForeignKeyConstraint(["turn", "series"], ["verdicts.turn", "verdicts.series"], ondelete="CASCADE"),
    info=DELETED_ON_EXPIRY,
    sqlite_with_rowid=False,
)

# Scores and choices lie apart, so that the many verdicts without one pay nothing. They outlast the turn's text.
verdict_values = Table(
    "verdict_values",
    metadata,
    Column("turn", BigInteger, primary_key=True),
    Column("series", BigInteger, primary_key=True),
    Column("value", Json, nullable=False),
    ForeignKeyConstraint(["turn", "series"], ["verdicts.turn", "verdicts.series"], ondelete="CASCADE"),
    info=KEPT_UNTIL_ERASED,
    sqlite_with_rowid=False,
)

# For a judge with a `rate` of its own, these stand in for the turn's probabilities. `store.sampling` writes them.
judge_probabilities = Table(
    "judge_probabilities",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("probability", Double, nullable=False),
    Column("unflagged_probability", Double, nullable=False),
    info=NO_CUSTOMER_TEXT,
    sqlite_with_rowid=False,
)


@dataclass(frozen=True, slots=True)
class Series:
    """One version of one judge. A sampled one sees only some turns, so its verdicts are weighted."""

    pk: int
    judge: str
    version: str
    sampled: bool
    definition: dict[str, Any] = field(compare=False)
    """Readers of different projects are given different parts of it, so it is left out of comparisons."""

    def applies_in(self, projects: Projects) -> bool:
        """Return whether it judges turns of any of these projects."""
        return self.project in projects if self.project else applies_in(self.definition, projects)

    @property
    def title(self) -> str:
        """The judge's readable name."""
        return str(self.definition.get("title") or self._default_titles.title)

    @property
    def failure_phrase(self) -> str:
        """What to say of a turn that the judge failed."""
        return str(self.definition.get("failure_phrase") or self._default_titles.failure_phrase)

    @property
    def project(self) -> str | None:
        """The project that a judge saved in the dashboard belongs to, or None if it spans all."""
        return self.definition.get("project")

    @property
    def _default_titles(self) -> Titles:
        return default_titles(self.judge, self.definition.get("check"))


@dataclass(frozen=True, slots=True)
class StoredVerdict:
    """One series' verdict on one turn, or the place of one that is still `pending`."""

    turn: int
    series: int
    status: Status | Literal["pending"]
    reason: str = ""
    value: GradeValue | None = None
    steps: tuple[StepVerdict, ...] = ()
    own_probability: float | None = None
    """Read from the store for a judge with a rate of its own. Use `probability_on`."""

    @classmethod
    def of(cls, turn: int, series: int, verdict: Verdict) -> "StoredVerdict":
        """Return a judge's verdict in the form in which it is saved."""
        return cls(turn, series, verdict.status, verdict.reason, verdict.value, verdict.steps)

    @property
    def verdict(self) -> Verdict:
        """The verdict as the judge gave it. A pending one has none."""
        assert self.status != "pending"
        return Verdict(self.status, self.reason, self.value, self.steps)

    @property
    def is_interrupted(self) -> bool:
        """Whether the turn was skipped only because this version went out of use while it waited."""
        return (self.status, self.reason) == ("skipped", INTERRUPTED)

    @property
    def may_be_retried(self) -> bool:
        """Whether asking the judge again might give a pass or a fail."""
        return self.status == "error" or self.is_interrupted

    def probability_on(self, head: TurnSummary) -> float:
        """Return the probability that this model judge had of seeing the turn. Its inverse is the verdict's weight."""
        return self.own_probability or head.probability or 1.0


def probability_of(series_pk: int | ColumnElement[int]) -> ColumnElement[float]:
    """Return, for a query over `turns`, each turn's probability of being seen by this model judge."""
    return _own_or_shared("probability", series_pk)


def unflagged_probability_of(series_pk: int | ColumnElement[int]) -> ColumnElement[float]:
    """Return what `probability_of` would be without flags. The turns whose draw is under it are a fair sample."""
    return _own_or_shared("unflagged_probability", series_pk)


def _own_or_shared(column: str, series_pk: int | ColumnElement[int]) -> ColumnElement[float]:
    own = judge_probabilities.c
    query = select(own[column]).where(own.turn == turns.c.pk, own.series == series_pk)
    return func.coalesce(query.correlate_except(judge_probabilities).scalar_subquery(), turns.c[column])


def register(db: Connection, judge: str, version: str, *, sampled: bool, definition: dict[str, Any]) -> int:
    """Return the pk of this version's series, adding it if it is new.

    The definition is replaced, since parts of it, such as the title, can change within a version.
    """
    insert_missing(db, series, [{"judge": judge, "version": version, "sampled": sampled, "definition": definition}])
    own = (series.c.judge == judge, series.c.version == version)
    pk, stored = db.execute(select(series.c.pk, series.c.definition).where(*own)).one()
    if stored != definition:
        db.execute(series.update().where(*own).values(definition=definition))
    return int(pk)


def all_series(db: Connection) -> dict[int, Series]:
    """Return every version of every judge, by pk, oldest first."""
    return {row.pk: Series(*row) for row in db.execute(select(series).order_by(series.c.pk))}


def series_in(db: Connection, projects: Projects) -> dict[int, Series]:
    """Return `all_series` without the judges that are limited to other projects, and without those projects' names."""
    return {
        pk: replace(own, definition=without_other_projects(own.definition, projects))
        for pk, own in all_series(db).items()
        if own.applies_in(projects)
    }


def save(db: Connection, given: Sequence[StoredVerdict]) -> None:
    """Store verdicts for turns that have none from that series."""
    rows = [(v.turn, v.series, STATUSES.index(v.status), _stock_number(v)) for v in given]
    insert_rows(db, verdicts, rows)
    explained = [v for v in given if v.steps or (v.reason and not _stock_number(v))]
    insert_rows(db, reasons, [(v.turn, v.series, v.reason, _steps_json(v.steps)) for v in explained])
    valued = [v for v in given if v.value is not None]
    insert_rows(db, verdict_values, [(v.turn, v.series, orjson.dumps(v.value).decode()) for v in valued])


def _steps_json(steps: Sequence[StepVerdict]) -> str | None:
    return orjson.dumps([asdict(step) for step in steps]).decode() if steps else None


def _stock_number(verdict: StoredVerdict) -> int:
    return _STOCK_NUMBERS.get(verdict.reason, 0) if verdict.status == "skipped" else 0


def remove(db: Connection, gone: Sequence[StoredVerdict]) -> None:
    """Delete verdicts, with their reasons and values."""
    if gone:
        statement = delete(verdicts).where(verdicts.c.turn == bindparam("t"), verdicts.c.series == bindparam("s"))
        db.execute(statement, [{"t": verdict.turn, "s": verdict.series} for verdict in gone])


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[StoredVerdict]]:
    """Return the turns' verdicts, pending ones included. A turn without any maps to an empty list."""
    found = defaultdict(list)
    query = select(verdicts, reasons.c.reason, reasons.c.steps).outerjoin(reasons)
    query = query.order_by(verdicts.c.turn, verdicts.c.series)
    for chunk in chunks(pks):
        values, own = _by_verdict(db, verdict_values.c.value, chunk), own_probabilities(db, chunk)
        for turn, pk, status, stock, reason, steps in db.execute(query.where(verdicts.c.turn.in_(chunk))):
            on_steps = tuple(StepVerdict(**step) for step in orjson.loads(steps)) if steps else ()
            reason, key = reason or STOCK_REASONS[stock], (turn, pk)
            found[turn].append(StoredVerdict(turn, pk, status, reason, values.get(key), on_steps, own.get(key)))
    return found


def interrupted_turns(db: Connection, series_pk: int) -> list[int]:
    """Return the pks of the turns that this series skipped because it went out of use while they waited."""
    return list(
        db.scalars(select(reasons.c.turn).where(reasons.c.series == series_pk, reasons.c.reason == INTERRUPTED))
    )


def own_probabilities(db: Connection, pks: Collection[int]) -> dict[tuple[int, int], float]:
    """Return, by turn and series, the turns' probabilities for the judges that have a rate of their own."""
    return _by_verdict(db, judge_probabilities.c.probability, pks)


def _by_verdict(db: Connection, column: Column[Any], pks: Collection[int]) -> dict[tuple[int, int], Any]:
    key = column.table.c
    rows = db.execute(select(key.turn, key.series, column).where(among(db, key.turn, pks)))
    return {(turn, pk): value for turn, pk, value in rows}
