"""People's labels, and the verdicts that were asked for only to compare with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import groupby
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
    update,
)

from monitor.core.projects import Projects
from monitor.store.scope import Scope
from monitor.store.sql import Json, Key, Serial, among, chunks, in_projects, insert_missing, metadata, upsert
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
    Column("person", Key, primary_key=True),
    # A settlement lies beside its author's own label, which still counts towards the agreement between people.
    Column("settles", Boolean, primary_key=True),
    # The order in which people first labelled this turn for this judge. Editing a label does not change it.
    Column("position", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("random", Boolean, nullable=False),
    Column("probability", Double),
    Column("among_judged", Boolean, nullable=False),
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
    """One person's pass or fail on one turn, for one judge or overall."""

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
    settles: bool = False
    """It decides a disagreement, and so overrules the other labels on its turn for its judge."""
    among_judged: bool = False
    """It was picked from a model judge's sample, so `probability` includes the chance of being in that sample."""

    @property
    def person(self) -> str:
        """The key of the person who gave it."""
        return person_key(self.by)

    @property
    def is_random(self) -> bool:
        """Whether its turn was picked with a known chance, so that it can correct a rate."""
        return self.random or self.probability is not None

    def picked_as(self, other: "Label") -> "Label":
        """Return this label with the other's record of how the turn was picked."""
        return replace(self, random=other.random, probability=other.probability, among_judged=other.among_judged)


_COLUMNS = [labels.c[field.name] for field in fields(Label)]
_IN_ORDER = (labels.c.judge, labels.c.position, labels.c.person)


def person_key(by: str | None) -> str:
    """Return what tells people apart: the name without its case and spacing. All who give none share the empty key."""
    return " ".join((by or "").casefold().split())


def settlement_among(given: Sequence[Label]) -> Label | None:
    """Return the latest settlement among the labels of one turn and judge."""
    return max((label for label in reversed(given) if label.settles), key=lambda label: label.time, default=None)


def is_disputed(given: Sequence[Label]) -> bool:
    """Return whether the labels of one turn and judge differ, with no settlement."""
    return not settlement_among(given) and len({label.label for label in given}) > 1


def settled(given: Sequence[Label]) -> Label:
    """Return the one label that stands for a turn and judge: a settlement, else the majority's, else the first.

    `given` is in the order in which people labelled. The result has the notes of all who agree with it.
    """
    if len(given) == 1:
        return given[0]
    votes = [label.label for label in given]
    winner = settlement_among(given) or max(given, key=lambda label: votes.count(label.label))
    agreeing = [winner, *(label for label in given if label.label == winner.label)]
    note = "\n".join(dict.fromkeys(label.note for label in agreeing if label.note))
    category = next((label.category for label in agreeing if label.category), None)
    first_random = next((label for label in given if label.is_random), winner)
    return replace(winner, note=note or None, category=category).picked_as(first_random)


def find_turns(db: Connection, ids: Collection[str], projects: Projects) -> dict[str, dict[str, int]]:
    """Return, for each id, the pk of its turn in each project that has one, settled or not."""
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


def known_people(db: Connection) -> set[str]:
    """Return the key of everyone who has given a label."""
    return set(db.scalars(select(labels.c.person).distinct()))


def save(db: Connection, given: Sequence[Label], *, even_if_same: bool = False) -> list[Label]:
    """Store labels, each in place of the same person's earlier one, and return those that changed.

    `even_if_same` also stores one that differs only in its time, which makes a repeated settlement the latest.
    """
    stored: dict[tuple[Any, ...], tuple[Label, int]] = {}
    next_position: dict[tuple[int, str], int] = defaultdict(int)
    query = select(labels.c.position, *_COLUMNS).where(among(db, labels.c.turn, {label.turn for label in given}))
    for position, *values in db.execute(query.order_by(labels.c.position)):
        label = Label(*values)
        stored[_key(label)], next_position[label.turn, label.judge] = (label, position), position + 1
    rows: list[dict[str, Any]] = []
    changed = []
    for key, label in {_key(label): label for label in given}.items():
        old, position = stored.get(key) or (None, next_position[label.turn, label.judge])
        if not old:
            next_position[label.turn, label.judge] += 1
        elif not label.is_random or (label.random, label.probability) == (old.random, old.probability):
            # An edited label keeps its sampling probability: dropping it would bias the sample.
            label = label.picked_as(old)
        if not old or even_if_same or replace(old, time=label.time) != label:
            rows.append(_row(label, position) | {"replaced": old and asdict(old)})
            changed.append(label)
    upsert(db, labels, rows)
    return changed


def _key(label: Label) -> tuple[int, str, str, bool]:
    return label.turn, label.judge, label.person, label.settles


def _row(label: Label, position: int) -> dict[str, Any]:
    return asdict(label) | {"person": label.person, "position": position}


def undo(db: Connection, turn: int, judge: str, person: str | None, settles: bool | None = None) -> Label | None:
    """Delete a person's latest label on a turn, restore the one that it replaced, and return the deleted one.

    A `person` of None is anybody. `settles` limits it to settlements, or to other labels.
    """
    own, wanted = labels.c, {"turn": turn, "judge": judge, "person": person, "settles": settles}
    query = select(own.person, own.position, own.replaced, *_COLUMNS)
    query = query.where(*(own[name] == value for name, value in wanted.items() if value is not None))
    if not (row := db.execute(query.order_by(own.time.desc(), own.position.desc())).first()):
        return None
    key = (own.turn == turn, own.judge == judge, own.person == row.person, own.settles == row.settles)
    db.execute(delete(labels).where(*key))
    if row.replaced:
        # A label stored by release 0.1.0 may have replaced another person's, who may have labelled again since.
        insert_missing(db, labels, [_row(Label(**row.replaced), row.position)])
    return Label(*row[3:])


def count_as_random(db: Connection, judge: str, chances: Iterable[tuple[int, float]], among_judged: bool) -> None:
    """Record the probability of a random draw on the labels of the turns that it drew, unless they have one."""
    own = labels.c
    for turn, probability in chances:
        lacking = (own.turn == turn, own.judge == judge, ~own.random, own.probability.is_(None))
        db.execute(update(labels).where(*lacking).values(probability=probability, among_judged=among_judged))


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[Label]]:
    """Return every person's labels on these turns. A turn without labels maps to an empty list."""
    found = defaultdict(list)
    for chunk in chunks(pks):
        for row in db.execute(select(*_COLUMNS).where(labels.c.turn.in_(chunk)).order_by(*_IN_ORDER)):
            found[row.turn].append(Label(*row))
    return found


def settled_of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[Label]]:
    """Return, as `of_turns` does, the one label that stands for each turn and judge."""
    found = of_turns(db, pks)
    for pk, given in found.items():
        found[pk] = [settled(list(own)) for _, own in groupby(given, lambda label: label.judge)]
    return found


def between(db: Connection, scope: Scope) -> list[tuple[TurnSummary, Label]]:
    """Return every person's labels on the turns of a period, oldest turn first."""
    query = select_summaries()
    width = len(query.selected_columns)
    query = query.add_columns(*_COLUMNS).join(labels, labels.c.turn == turns.c.pk).order_by(*_IN_ORDER)
    # Adding 0 hides the index on time, so that the database starts from the few labels and not from the many turns.
    query = query.where(turns.c.time + 0 >= scope.since, turns.c.time + 0 < scope.until)
    projects = in_projects(traces.c.project, scope.projects.narrowed_to(scope.project))
    rows = db.execute(query.where(turns.c.pk.in_(select(labels.c.turn)), projects))
    found = [(summary_from_row(row), Label(*row[width:])) for row in rows]
    return sorted(found, key=lambda x: (x[0].time, x[0].id, x[0].pk))


def grouped_between(db: Connection, scope: Scope) -> list[tuple[TurnSummary, list[Label]]]:
    """Return the labels of `between` in one list for each turn and judge, in the order in which people gave them."""
    groups = groupby(between(db, scope), lambda x: (x[0], x[1].judge))
    return [(head, [label for _, label in own]) for (head, _), own in groups]


def settled_between(db: Connection, scope: Scope) -> list[tuple[TurnSummary, Label]]:
    """Return the one label that stands for each turn and judge in a period, oldest turn first."""
    return [(head, settled(given)) for head, given in grouped_between(db, scope)]


def drawn_verdicts(db: Connection) -> dict[tuple[int, int], StoredVerdict]:
    """Return the ordinary verdicts on labelled turns, by turn and series."""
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
    """Return the verdicts that `save_extra_verdicts` stored, except those whose turn has changed since."""
    own = label_verdicts.c
    current = and_(turns.c.pk == own.turn, turns.c.revision == own.revision)
    rows = db.execute(select(own.turn, own.series, own.status, own.reason).join_from(label_verdicts, turns, current))
    return {(row.turn, row.series): StoredVerdict(*row) for row in rows}


def save_extra_verdicts(db: Connection, given: Sequence[tuple[TurnSummary, StoredVerdict]]) -> None:
    """Store verdicts on labelled turns that the sampler left out. No rate counts them."""
    rows = [
        {"turn": v.turn, "series": v.series, "revision": head.revision, "status": v.status, "reason": v.reason}
        for head, v in given
    ]
    upsert(db, label_verdicts, rows)
