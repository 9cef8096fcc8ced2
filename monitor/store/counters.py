"""Running totals of what came in, and of what was dropped, skipped or refused, with each problem's latest causes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Table, Text, delete, select, tuple_

from monitor.store import at_commit, locks
from monitor.store.sql import Key, insert, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

PROBLEM = "problem."
REMOVED = "removed."
"""Prefixes the sum of a counter's decreases, so that a total which never falls can be given to Prometheus."""
SLOT = "slot."
"""Transactions that count at the same moment each add to rows of their own, such as `slot.2.spans`. `read` sums them.

A problem has one row, whose lock also guards its causes.
"""
CAUSES_KEPT = 5
# Both are part of a key, and PostgreSQL indexes at most about 2,700 bytes.
MAX_DETAIL_BYTES, MAX_SENDER_BYTES = 2000, 200

counters = Table(
    "counters",
    metadata,
    Column("name", Key, primary_key=True),
    Column("total", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("last_detail", Text),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)

problem_causes = Table(
    "problem_causes",
    metadata,
    Column("name", Key, primary_key=True),
    Column("detail", Key, primary_key=True),
    Column("sender", Key, primary_key=True),
    Column("total", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Counter:
    """A running total, with the time and detail of its last increase."""

    total: int
    last_time: int
    last_detail: str | None


@dataclass(frozen=True, slots=True)
class ProblemCause:
    """One reason for a problem, from one sender if it had one."""

    detail: str
    sender: str | None
    total: int
    last_time: int


@dataclass(frozen=True, slots=True)
class _Increase:
    name: str
    amount: int
    time: int
    detail: str | None
    sender: str | None


def add(
    db: Connection,
    amounts: Mapping[str, int],
    now: int,
    details: Mapping[str, str] | None = None,
    *,
    sender: str | None = None,
) -> None:
    """Increase counters by name.

    The status lists a name such as `problem.refused_requests` among its problems, and its detail among that
    problem's causes. `sender` says who sent the input that caused the problems.
    """
    removed = {REMOVED + name: -amount for name, amount in amounts.items() if amount < 0}
    named = {**amounts, **removed}.items()
    if increases := [_Increase(name, n, now, (details or {}).get(name), sender) for name, n in named if n]:
        at_commit.write(db, (at_commit.COUNTERS, ""), _save, increases)


def _save(db: Connection, calls: list[list[_Increase]]) -> None:
    slot = locks.take_free_shard(db, locks.Lock.COUNTER_SLOT)
    increases = [increase for call in calls for increase in call]
    rows: dict[str, dict[str, Any]] = {}
    for own in increases:
        name = own.name if not slot or own.name.startswith(PROBLEM) else f"{SLOT}{slot}.{own.name}"
        total = own.amount + rows.get(name, {}).get("total", 0)
        rows[name] = {"name": name, "total": total, "last_time": own.time, "last_detail": own.detail}
    statement = insert(db, counters)
    new = statement.excluded
    changes = {"total": counters.c.total + new.total, "last_time": new.last_time, "last_detail": new.last_detail}
    statement = statement.on_conflict_do_update(index_elements=["name"], set_=changes)
    db.execute(statement, [rows[name] for name in sorted(rows)])
    for own in increases:
        if own.name.startswith(PROBLEM) and own.detail:
            _add_cause(db, own.name.removeprefix(PROBLEM), ProblemCause(own.detail, own.sender, own.amount, own.time))


def add_problem(
    db: Connection, name: str, detail: str, now: int, amount: int = 1, *, sender: str | None = None
) -> None:
    """Count a problem and record its cause. The detail says what to do about it, and never quotes a conversation."""
    add(db, {PROBLEM + name: amount}, now, {PROBLEM + name: detail}, sender=sender)


def read(db: Connection) -> dict[str, Counter]:
    """Return every counter by name."""
    found: dict[str, Counter] = {}
    for row, total, last_time, last_detail in db.execute(select(counters).order_by(counters.c.last_time)):
        name = row.split(".", 2)[2] if row.startswith(SLOT) else row
        found[name] = Counter(total + (found[name].total if name in found else 0), last_time, last_detail)
    return dict(sorted(found.items()))


def read_causes(db: Connection) -> dict[str, list[ProblemCause]]:
    """Return each problem's latest causes, newest first, by the problem's name without its prefix."""
    found = defaultdict(list)
    query = select(problem_causes).order_by(problem_causes.c.last_time.desc(), problem_causes.c.detail)
    for name, detail, sender, total, last_time in db.execute(query):
        found[name].append(ProblemCause(detail, sender or None, total, last_time))
    return dict(found)


def _add_cause(db: Connection, name: str, cause: ProblemCause) -> None:
    # The caller holds the lock on the problem's counter, so only one transaction changes its causes at a time.
    table, c = problem_causes, problem_causes.c
    detail, sender = _truncate(cause.detail, MAX_DETAIL_BYTES), _truncate(cause.sender or "", MAX_SENDER_BYTES)
    statement = insert(db, table).on_conflict_do_update(
        index_elements=["name", "detail", "sender"], set_={"total": c.total + cause.total, "last_time": cause.last_time}
    )
    row = {"name": name, "detail": detail, "sender": sender, "total": cause.total, "last_time": cause.last_time}
    db.execute(statement, row)
    key = tuple_(c.detail, c.sender)
    others = select(c.detail, c.sender).where(c.name == name, key != (detail, sender))
    oldest = db.execute(others.order_by(c.last_time.desc()).offset(CAUSES_KEPT - 1)).all()
    if oldest:
        db.execute(delete(table).where(c.name == name, key.in_([tuple(row) for row in oldest])))


def _truncate(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")
