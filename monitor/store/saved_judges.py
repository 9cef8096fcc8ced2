"""Judges that are edited in the dashboard. A draft is one wording; a revision puts a draft in use or pauses it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy import BigInteger, Boolean, Column, Connection, Integer, Table, Text, delete, exists, select, update

from monitor.core.projects import Projects
from monitor.store import generations
from monitor.store.sql import Json, Key, among, in_projects, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT, handled_by
from monitor.store.turns import turn_column

DraftTask = Literal["learn", "try", "rejudge"]


def _remove_turns(db: Connection, pks: Collection[int]) -> None:
    """Drop these turns as examples, and blank each unsaved draft that a model worded after reading them."""
    c = draft_turns.c
    gone = db.execute(delete(draft_turns).where(among(db, c.turn, pks)).returning(c.draft, c.is_example)).all()
    if not gone:
        return
    touched = among(db, drafts.c.id, {row.draft for row in gone})
    is_learned = drafts.c.is_learned | (drafts.c.task == "learn")
    is_unsaved = drafts.c.id.not_in(select(revisions.c.draft))
    db.execute(update(drafts).where(touched, is_learned, is_unsaved).values(settings={}, task=None))
    # Every process holds its judges' examples in memory until the generation changes.
    if any(row.is_example for row in gone) and (generation := generations.current(db)):
        generations.save(db, replace(generation, number=generation.number + 1))


drafts = Table(
    "judge_drafts",
    metadata,
    Column("id", Key, primary_key=True),
    Column("name", Key, nullable=False),
    Column("project", Key),
    # The team's own words. Those that a model proposed are reached through `draft_turns`.
    Column("settings", Json, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("by", Text, nullable=False),
    Column("based_on", Integer, nullable=False),
    Column("failure_mode", Text),
    Column("parent", Key),
    Column("task", Text),
    Column("problem", Text),
    Column("is_learned", Boolean, nullable=False),
    Column("has_baseline", Boolean, nullable=False),
    Column("is_discarded", Boolean, nullable=False),
    info=NO_CUSTOMER_TEXT,
)

revisions = Table(
    "judge_revisions",
    metadata,
    Column("name", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("draft", Key, nullable=False),
    Column("is_paused", Boolean, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("by", Text, nullable=False),
    info=NO_CUSTOMER_TEXT,
)

draft_turns = Table(
    "judge_draft_turns",
    metadata,
    turn_column(),
    Column("draft", Key, primary_key=True),
    Column("label", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("judges_reason", Text, nullable=False),
    Column("is_example", Boolean, nullable=False),
    info=handled_by(erase=_remove_turns, expire=_remove_turns),
)


@dataclass(frozen=True, slots=True)
class JudgeDraft:
    """One wording of a judge. Its settings never change, except when a model's proposal arrives."""

    id: str
    name: str
    project: str | None
    """The only project that it judges, or None for all."""
    settings: dict[str, Any]
    """Empty once a turn that it was learned from has been erased."""
    time: int
    by: str
    based_on: int = 0
    """The number of the revision that its author started from, or 0."""
    failure_mode: str | None = None
    parent: str | None = None
    """The id of the draft that it changes."""
    task: DraftTask | None = None
    """What a job is doing with it."""
    problem: str | None = None
    """Why its last task failed."""
    is_learned: bool = False
    """Some of its wording is a model's, written after reading turns."""
    has_baseline: bool = False
    """Recent turns were queued for it after it was last saved."""
    is_discarded: bool = False
    """It is no longer listed. It stays, since its trial still counts against the held-out labels."""


@dataclass(frozen=True, slots=True)
class JudgeRevision:
    """One change to a saved judge. The highest number is in force."""

    name: str
    number: int
    draft: str
    is_paused: bool
    time: int
    by: str


@dataclass(frozen=True, slots=True)
class DraftTurn:
    """A labelled turn that a draft was learned from, and may show to its model as an example."""

    turn: int
    draft: str
    label: str
    note: str
    judges_reason: str
    is_example: bool = False


def add_draft(db: Connection, draft: JudgeDraft) -> None:
    """Store a new draft."""
    db.execute(drafts.insert(), asdict(draft))


def update_draft(db: Connection, id_: str, **changes: Any) -> None:
    """Set some of a draft's columns."""
    db.execute(update(drafts).where(drafts.c.id == id_).values(**changes))


def find_draft(db: Connection, id_: str) -> JudgeDraft | None:
    """Return the draft with this id, in any project."""
    row = db.execute(select(drafts).where(drafts.c.id == id_)).first()
    return JudgeDraft(*row) if row else None


def unsaved_drafts(
    db: Connection, projects: Projects, project: str | None, name: str | None, limit: int
) -> list[JudgeDraft]:
    """Return a project's newest drafts that were not saved, discarded or changed further, of one judge or of all.

    An admin of all `projects` also gets those that span projects.
    """
    c = drafts.c
    own = (c.project == project) & in_projects(c.project, projects)
    query = select(drafts).where(own | c.project.is_(None) if projects.names is None else own)
    query, later = query.where(~c.is_discarded), drafts.alias()
    query = query.where(
        c.id.not_in(select(revisions.c.draft)), ~exists().where(later.c.parent == c.id, ~later.c.is_discarded)
    )
    query = query.where(c.name == name) if name else query
    return [JudgeDraft(*row) for row in db.execute(query.order_by(c.time.desc(), c.id).limit(limit))]


def add_revision(db: Connection, revision: JudgeRevision) -> None:
    """Store a change to a judge."""
    db.execute(revisions.insert(), asdict(revision))


def history(db: Connection, projects: Projects, name: str | None = None) -> list[tuple[JudgeRevision, JudgeDraft]]:
    """Return the revisions of one judge or of all, each with its draft, by name and then oldest first.

    The judges are those of these projects, and those that span projects.
    """
    query = select(revisions, drafts).join_from(revisions, drafts, revisions.c.draft == drafts.c.id)
    query = query.where(drafts.c.project.is_(None) | in_projects(drafts.c.project, projects))
    query = query if name is None else query.where(revisions.c.name == name)
    width = len(revisions.c)
    rows = db.execute(query.order_by(revisions.c.name, revisions.c.number))
    return [(JudgeRevision(*row[:width]), JudgeDraft(*row[width:])) for row in rows]


def latest(db: Connection, projects: Projects) -> dict[str, tuple[JudgeRevision, JudgeDraft]]:
    """Return each saved judge's revision in force, with its draft, by name."""
    return {revision.name: (revision, draft) for revision, draft in history(db, projects)}


def save_turns(db: Connection, given: Sequence[DraftTurn]) -> None:
    """Store the turns that drafts refer to."""
    upsert(db, draft_turns, [asdict(row) for row in given])


def turns_of(db: Connection, draft: str) -> list[DraftTurn]:
    """Return the turns that a draft refers to, in the order in which they arrived."""
    query = select(draft_turns).where(draft_turns.c.draft == draft).order_by(draft_turns.c.turn)
    return [DraftTurn(*row) for row in db.execute(query)]
