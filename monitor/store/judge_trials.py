"""A draft judge's verdicts on labelled turns, beside those of the version that it would replace."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Boolean, Column, Connection, Index, Integer, Table, Text, delete, func, select

from monitor.store.saved_judges import JudgeDraft, drafts
from monitor.store.sql import Key, among, metadata, upsert
from monitor.store.text_policy import DELETED_ON_EXPIRY
from monitor.store.turns import turn_column

trial_turns = Table(
    "judge_trial_turns",
    metadata,
    turn_column(),
    Column("draft", Key, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("is_held_out", Boolean, nullable=False),
    Column("old", Text),
    Column("new", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Index(None, "draft"),
    info=DELETED_ON_EXPIRY,
)


@dataclass(frozen=True, slots=True)
class TrialTurn:
    """One labelled turn in a trial. `old` and `new` are verdicts' statuses, or `pending`."""

    turn: int
    draft: str
    revision: int
    label: str
    is_held_out: bool
    old: str | None
    """None if there is no version to compare with."""
    new: str = "pending"
    reason: str = ""
    """The draft's reason."""

    @property
    def is_pending(self) -> bool:
        """Whether either version has yet to judge it."""
        return "pending" in (self.old, self.new)


def replace_all(db: Connection, draft: str, given: Sequence[TrialTurn]) -> None:
    """Store a draft's trial in place of its earlier one."""
    db.execute(delete(trial_turns).where(trial_turns.c.draft == draft))
    save(db, given)


def save(db: Connection, given: Sequence[TrialTurn]) -> None:
    """Store some of a trial's turns."""
    upsert(db, trial_turns, [asdict(row) for row in given])


def of_draft(db: Connection, draft: str) -> list[TrialTurn]:
    """Return a draft's trial, or an empty list if it was never tried."""
    query = select(trial_turns).where(trial_turns.c.draft == draft).order_by(trial_turns.c.turn)
    return [TrialTurn(*row) for row in db.execute(query)]


def count_tries(db: Connection, draft: JudgeDraft, held_out: Collection[int]) -> int:
    """Return how many drafts of this judge have decided at least half of these turns."""
    c = trial_turns.c
    same_judge = select(drafts.c.id).where(drafts.c.name == draft.name, drafts.c.project == draft.project)
    query = select(c.draft).where(c.draft.in_(same_judge), among(db, c.turn, held_out), c.new.in_(("pass", "fail")))
    return len(db.scalars(query.group_by(c.draft).having(func.count() * 2 >= len(held_out))).all())
