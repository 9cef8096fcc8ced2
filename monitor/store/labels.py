"""People's labels, and the verdicts that were asked for only to compare with them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    and_,
    delete,
    select,
)

from monitor.core.projects import Projects
from monitor.store.scope import Scope
from monitor.store.sql import Json, Key, Serial, among, chunks, in_projects, metadata, upsert
from monitor.store.text_policy import DELETED_ON_EXPIRY, PREVENTS_EXPIRY
from monitor.store.traces import traces
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row, turn_column, turns
from monitor.store.verdicts import StoredVerdict, own_probabilities, reasons, verdicts

OVERALL = ""

labels = Table(
    "labels",
    metadata,
    # A turn's pk is its trace's. Naming the trace lets labels follow an import before it has settled.
    Column("turn", Serial, ForeignKey("traces.pk", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("judge", Key, primary_key=True),
    Column("label", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("random", Boolean, nullable=False),
    Column("probability", Double),
    Column("category", Text),
    Column("by", Text),
    Column("note", Text),
    # The label that this one replaced, for `undo`.
    Column("replaced", Json),
    info=PREVENTS_EXPIRY,
)

# Kept apart from `verdicts`: the sampler did not draw these turns, so they must not count towards any rate.
label_verdicts = Table(
    "label_verdicts",
    metadata,
    turn_column(),
    Column("series", BigInteger, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("reason", Text, nullable=False),
    info=DELETED_ON_EXPIRY,
)


@dataclass(frozen=True, slots=True)
class Label:
    turn: int
    judge: str
    """A judge's name, or OVERALL."""
    label: Literal["pass", "fail"]
    time: int
    """When it was given."""
    random: bool = False
    """Every turn had the same chance of being picked."""
    probability: float | None = None
    """The chance that the turn had of being picked, where that is known and differs between turns."""
    category: str | None = None
    by: str | None = None
    note: str | None = None


_COLUMNS = [labels.c[field.name] for field in fields(Label)]


def find_turns(db: Connection, ids: Collection[str], projects: Projects) -> dict[str, dict[str, int]]:
    """For each id, the pk of its turn in each project that has one, settled or not."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for chunk in chunks(ids):
        for pk, project, id_ in db.execute(
            select(traces.c.pk, traces.c.project, traces.c.id).where(
                traces.c.id.in_(chunk), in_projects(traces.c.project, projects)
            )
        ):
            found[id_][project] = pk
    return found


def places_of(db: Connection, pks: Collection[int]) -> dict[int, tuple[str, str]]:
    """Return the project and id of each turn, settled or not."""
    query = select(traces.c.pk, traces.c.project, traces.c.id)
    return {pk: (project, id_) for pk, project, id_ in db.execute(query.where(among(db, traces.c.pk, pks)))}


def save(db: Connection, given: Sequence[Label]) -> list[tuple[int, str]]:
    """Store labels in place of earlier ones for the same turn and judge. Return the (turn, judge) that changed."""
    stored = {(old.turn, old.judge): old for own in of_turns(db, {x.turn for x in given}).values() for old in own}
    rows: list[dict[str, Any]] = []
    for key, label in {(label.turn, label.judge): label for label in given}.items():
        old = stored.get(key)
        if old and not label.random and label.probability is None:
            # Second thoughts do not change how the turn was picked; dropping it would bias the sample.
            label = replace(label, random=old.random, probability=old.probability)
        if not old or replace(old, time=label.time) != label:
            rows.append(asdict(label) | {"replaced": old and asdict(old)})
    upsert(db, labels, rows)
    return [(row["turn"], row["judge"]) for row in rows]


def undo(db: Connection, turn: int, judge: str) -> bool:
    """Take a label back, restoring the one that it replaced. False if there was none to take back."""
    gone = db.execute(
        delete(labels).where(labels.c.turn == turn, labels.c.judge == judge).returning(labels.c.replaced)
    ).first()
    if gone and gone.replaced:
        upsert(db, labels, [gone.replaced])
    return gone is not None


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[Label]]:
    """A turn without labels maps to an empty list."""
    found = defaultdict(list)
    for chunk in chunks(pks):
        for row in db.execute(select(*_COLUMNS).where(labels.c.turn.in_(chunk)).order_by(labels.c.judge)):
            found[row.turn].append(Label(*row))
    return found


def between(db: Connection, scope: Scope) -> list[tuple[TurnSummary, Label]]:
    """The labels on the turns of a period, oldest turn first."""
    query = select_summaries()
    width = len(query.selected_columns)
    query = query.add_columns(*_COLUMNS).join(labels, labels.c.turn == turns.c.pk)
    # The period is applied here, so that the database starts from the few labels and not from the many turns.
    rows = db.execute(query.where(turns.c.pk.in_(select(labels.c.turn)), in_projects(traces.c.project, scope.projects)))
    found = [(summary_from_row(row), Label(*row[width:])) for row in rows]
    return sorted(
        (x for x in found if scope.since <= x[0].time < scope.until), key=lambda x: (x[0].time, x[0].id, x[1].judge)
    )


def drawn_verdicts(db: Connection) -> dict[tuple[int, int], StoredVerdict]:
    """The ordinary verdicts on labelled turns, by turn and series."""
    query = select(verdicts.c.turn, verdicts.c.series, verdicts.c.status, reasons.c.reason).outerjoin_from(
        verdicts, reasons
    )
    rows = db.execute(query.where(verdicts.c.turn.in_(select(labels.c.turn)), verdicts.c.status != "pending"))
    found = rows.all()
    own = own_probabilities(db, {row.turn for row in found})
    return {
        (turn, series): StoredVerdict(turn, series, status, reason or "", own_probability=own.get((turn, series)))
        for turn, series, status, reason in found
    }


def extra_verdicts(db: Connection) -> dict[tuple[int, int], StoredVerdict]:
    """Those that `save_extra_verdicts` stored and that no later part of the turn has outdated."""
    own = label_verdicts.c
    current = and_(turns.c.pk == own.turn, turns.c.revision == own.revision)
    rows = db.execute(select(own.turn, own.series, own.status, own.reason).join_from(label_verdicts, turns, current))
    return {(row.turn, row.series): StoredVerdict(*row) for row in rows}


def save_extra_verdicts(db: Connection, given: Sequence[tuple[TurnSummary, StoredVerdict]]) -> None:
    rows = [
        {"turn": v.turn, "series": v.series, "revision": head.revision, "status": v.status, "reason": v.reason}
        for head, v in given
    ]
    upsert(db, label_verdicts, rows)
