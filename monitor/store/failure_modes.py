"""Failure modes, and the keys (fingerprints and category names) that lead to them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    delete,
    func,
    select,
    type_coerce,
    update,
)

from monitor.core.projects import Projects
from monitor.store.alerts import alerts
from monitor.store.failures import failures
from monitor.store.sql import Json, Key, Serial, among, in_projects, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT, handled_by
from monitor.store.traces import traces
from monitor.store.turns import TurnSummary, select_summaries, summary_from_row, turns

State = Literal["open", "fixed", "back", "ignored"]
Origin = Literal["error", "check", "judge", "request", "model", "person"]

FEWEST_USERS_FOR_A_REQUEST = 4
"""A title made from requests exists only while this many users share its words."""
WITHHELD_TITLE = "A failure mode whose text was deleted"
LATEST_CHECKED, MOST_COUNTED = 500, 1000
EXPIRED_UNTIL = "expired_until"
"""In a mode's `progress`: the time of the last of its failures that retention deleted."""
ALERT_KINDS = ("new_failure_mode", "failure_mode_back")


def _on_erasure(db: Connection, pks: Collection[int]) -> None:
    """Delete the modes that have no other turns, and withhold the text that too few others support."""
    for mode in _modes_losing(db, pks):
        others = (failures.c.mode == mode.pk, ~among(db, failures.c.turn, pks))
        is_kept = mode.edited or EXPIRED_UNTIL in (mode.progress or {})
        if not is_kept and db.scalar(select(failures.c.turn).where(*others).limit(1)) is None:
            remove(db, [mode.pk])
            continue
        named_from = (failures.c.mode == mode.pk, failures.c.read_in_call == mode.named_in_call)
        erased = select(failures.c.turn).where(among(db, failures.c.turn, pks), *named_from).limit(1)
        if mode.origin == "model" and not mode.edited and db.scalar(erased) is not None:
            change(db, mode.pk, description="")  # The model wrote it while reading the erased turn.
        _withhold_unsupported_text(db, mode, pks)


def _on_expiry(db: Connection, pks: Collection[int]) -> None:
    """Withhold the text of the modes whose turns have all lost theirs. Their counts stay."""
    for mode in _modes_losing(db, pks):
        _withhold_unsupported_text(db, mode, pks)


def note_expired_failures(db: Connection, pks: Collection[int]) -> None:
    """Record in their modes that these turns' failures are about to be deleted, so that no mode then looks new."""
    query = select(failures.c.mode, func.max(failures.c.time)).where(among(db, failures.c.turn, pks))
    latest: dict[int, int] = dict(db.execute(query.group_by(failures.c.mode)).all())
    for mode in by_pk(db, latest).values():
        change(db, mode.pk, progress=with_expired_failures(mode.progress, latest[mode.pk]))


def with_expired_failures(progress: Any, until: int) -> dict[str, Any]:
    """Return a mode's `progress`, given that failures of it up to this time are deleted."""
    known: dict[str, Any] = progress or {}
    return known | {"is_known": True, EXPIRED_UNTIL: max(until, known.get(EXPIRED_UNTIL, until))}


def _modes_losing(db: Connection, pks: Collection[int]) -> list["FailureMode"]:
    own = select(failures.c.mode).where(among(db, failures.c.turn, pks)).distinct()
    return list(by_pk(db, db.scalars(own).all()).values())


def _withhold_unsupported_text(db: Connection, mode: "FailureMode", going: Collection[int]) -> None:
    latest = (
        select(turns.c.pk, turns.c.user_id, turns.c.session_id, traces.c.expired)
        .select_from(failures.join(turns).join(traces))
        .where(failures.c.mode == mode.pk, ~among(db, failures.c.turn, going))
        .order_by(failures.c.time.desc())
    )
    rows = db.execute(latest.limit(LATEST_CHECKED))
    users = {user_id or session_id or pk for pk, user_id, session_id, expired in rows if not expired}
    if len(users) < (FEWEST_USERS_FOR_A_REQUEST if mode.origin == "request" else 1) and mode.origin != "judge":
        merged = (failure_modes.c.pk == mode.pk) | (failure_modes.c.merged_into == mode.pk)
        db.execute(update(failure_modes).where(merged).values(pattern=None))
        if not mode.edited:  # A title that a person wrote is their work, and stays.
            change(db, mode.pk, title=WITHHELD_TITLE, description="")
            _withhold_in_alerts(db, [mode.pk])


def _withhold_in_alerts(db: Connection, pks: Collection[int]) -> None:
    """Take the titles of these modes, and of those merged into them, out of their alerts' summaries."""
    own = among(db, failure_modes.c.pk, pks) | among(db, failure_modes.c.merged_into, pks)
    measures = [f"{kind}:{id_}" for id_ in db.scalars(select(failure_modes.c.id).where(own)) for kind in ALERT_KINDS]
    db.execute(update(alerts).where(among(db, alerts.c.measure, measures)).values(summary=WITHHELD_TITLE))


failure_modes = Table(
    "failure_modes",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("id", Key, nullable=False),
    Column("project", Key, nullable=False),
    Column("origin", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("pattern", Json, nullable=False),
    Column("state", Text, nullable=False),
    Column("state_since", BigInteger),
    Column("fix_shipped", BigInteger),
    Column("edited", Boolean, nullable=False),
    Column("merged_into", BigInteger),
    Column("named_in_call", Integer, nullable=False),
    Column("progress", Json, nullable=False),
    UniqueConstraint("id"),
    Index(None, "project"),
    info=handled_by(erase=_on_erasure, expire=_on_expiry),
)

failure_keys = Table(
    "failure_keys",
    metadata,
    Column("key", Key, primary_key=True),
    Column("mode", Serial, ForeignKey("failure_modes.pk", ondelete="CASCADE"), nullable=False, index=True),
    info=NO_CUSTOMER_TEXT,
    sqlite_with_rowid=False,
)


@dataclass(frozen=True, slots=True)
class FailureMode:
    """One thing that an engineer would fix with one change."""

    pk: int
    id: str
    """The stable, public id."""
    project: str
    origin: Origin
    """What made it: a fingerprint of an error, a check or a judge; similar requests; the model; or a person."""
    title: str
    description: str = ""
    pattern: Any = None
    """The words that a failure must have to join it, for the origins `error`, `check` and `request`."""
    state: State = "open"
    state_since: int | None = None
    """The turn time at which it was proved fixed, or came back."""
    fix_shipped: int | None = None
    """When a person said that a fix went out."""
    edited: bool = False
    """A person wrote its title, so nothing else may change it."""
    merged_into: int | None = None
    """The pk of the mode that took its turns. The row stays, so that its id still leads somewhere."""
    named_in_call: int = 0
    """The number of the project's grouping call that proposed it, if one did."""
    progress: Any = None
    """What the life cycle remembers between its runs."""


def of_projects(db: Connection, projects: Projects) -> dict[int, FailureMode]:
    """Return the projects' modes by pk, oldest first, without those that were merged into others."""
    own = (in_projects(failure_modes.c.project, projects), failure_modes.c.merged_into.is_(None))
    rows = db.execute(select(failure_modes).where(*own).order_by(failure_modes.c.pk))
    return {row.pk: FailureMode(*row) for row in rows}


def with_patterns(db: Connection, project: str) -> list[FailureMode]:
    """Return a project's modes that have a pattern, oldest first, including those that were merged into others."""
    rows = db.execute(select(failure_modes).where(failure_modes.c.project == project).order_by(failure_modes.c.pk))
    return [FailureMode(*row) for row in rows if row.pattern]


def is_taken(db: Connection, id_: str) -> bool:
    """Return whether any project's mode has this id."""
    return db.scalar(select(failure_modes.c.pk).where(failure_modes.c.id == id_)) is not None


@dataclass(frozen=True, slots=True)
class ModeActivity:
    """The times of a mode's first and last stored failures, and their number, up to MOST_COUNTED."""

    first_time: int
    last_time: int
    failures: int


def activity(db: Connection, project: str) -> dict[int, ModeActivity]:
    """Return the activity of each of a project's modes that has failures. It reads only the ends of an index."""
    own = failures.c.mode == failure_modes.c.pk
    first, last = (select(end(failures.c.time)).where(own).scalar_subquery() for end in (func.min, func.max))
    some = select(failures.c.time).where(own).correlate(failure_modes).limit(MOST_COUNTED).subquery()
    count = select(func.count()).select_from(some).scalar_subquery()
    rows = db.execute(select(failure_modes.c.pk, first, last, count).where(failure_modes.c.project == project))
    return {pk: ModeActivity(*figures) for pk, *figures in rows if figures[-1]}


def by_pk(db: Connection, pks: Collection[int]) -> dict[int, FailureMode]:
    """Return the modes with these pks."""
    rows = db.execute(select(failure_modes).where(among(db, failure_modes.c.pk, pks)))
    return {row.pk: FailureMode(*row) for row in rows}


def find(db: Connection, id_: str, projects: Projects) -> FailureMode | None:
    """Return the projects' mode with this id, or the mode into which it was merged."""
    own = (failure_modes.c.id == id_, in_projects(failure_modes.c.project, projects))
    row = db.execute(select(failure_modes).where(*own)).first()
    if row and row.merged_into:
        return by_pk(db, [row.merged_into]).get(row.merged_into)
    return FailureMode(*row) if row else None


def of_turns(db: Connection, pks: Collection[int]) -> dict[int, list[FailureMode]]:
    """Return each turn's modes, oldest mode first. A turn with none maps to an empty list."""
    query = select(failures.c.turn, failures.c.mode).where(among(db, failures.c.turn, pks), failures.c.mode > 0)
    pairs = sorted({(turn, mode) for turn, mode in db.execute(query)})
    modes = by_pk(db, {mode for _, mode in pairs}) if pairs else {}
    found = defaultdict(list)
    for turn, mode in pairs:
        found[turn].append(modes[mode])
    return found


def latest_turns(
    db: Connection, mode: int, since: int, until: int, limit: int, streams: Collection[int] | None = None
) -> list[TurnSummary]:
    """Return up to `limit` of a mode's turns in a period, newest first. Some may have lost their text."""
    own = [failures.c.mode == mode, failures.c.time >= since, failures.c.time < until]
    own += [] if streams is None else [(failures.c.stream + 0).in_(streams)]  # Keeps the planner on the mode's index.
    latest = select(failures.c.turn, failures.c.time).where(*own).distinct().order_by(failures.c.time.desc())
    pks = db.scalars(latest.limit(limit)).all()
    rows = db.execute(select_summaries().where(among(db, turns.c.pk, pks)))
    return sorted(map(summary_from_row, rows), key=lambda head: (head.time, head.pk), reverse=True)


def create(db: Connection, mode: FailureMode) -> FailureMode:
    """Store a new mode, and return it with its pk. The pk given is ignored."""
    values = {field.name: getattr(mode, field.name) for field in fields(mode) if field.name != "pk"}
    return replace(mode, pk=db.scalars(failure_modes.insert().values(values).returning(failure_modes.c.pk)).one())


def change(db: Connection, pk: int, **values: Any) -> None:
    """Set some fields of a mode."""
    db.execute(update(failure_modes).where(failure_modes.c.pk == pk).values(values))


def set_title(db: Connection, pk: int, title: str) -> None:
    """Change a mode's title, also in the summaries of its alerts."""
    mode = by_pk(db, [pk])[pk]
    change(db, pk, title=title)
    own = alerts.c.measure.in_([f"{kind}:{mode.id}" for kind in ALERT_KINDS])
    for id_, summary in db.execute(select(alerts.c.id, alerts.c.summary).where(own)).all():
        renamed = summary.replace(f": {mode.title}", f": {title}", 1) if f": {mode.title}" in summary else title
        db.execute(update(alerts).where(alerts.c.id == id_).values(summary=renamed))


def mark_merged(db: Connection, source: int, target: int) -> None:
    """Make the id, keys and pattern of `source` lead to `target`, and clear its own title."""
    db.execute(update(failure_modes).where(failure_modes.c.merged_into == source).values(merged_into=target))
    db.execute(update(failure_keys).where(failure_keys.c.mode == source).values(mode=target))
    both = by_pk(db, [source, target])
    if (until := (both[source].progress or {}).get(EXPIRED_UNTIL)) is not None:
        change(db, target, progress=with_expired_failures(both[target].progress, until))
    change(db, source, merged_into=target, title="", description="")


def remove(db: Connection, pks: Collection[int]) -> None:
    """Delete modes that have no turns, with their keys and the modes that were merged into them."""
    _withhold_in_alerts(db, pks)
    for column in (failure_modes.c.merged_into, failure_modes.c.pk):
        db.execute(delete(failure_modes).where(among(db, column, pks)))


def modes_by_key(db: Connection, keys: Collection[str]) -> dict[str, int]:
    """Return the pk of the mode that each known key leads to."""
    return dict(db.execute(select(failure_keys).where(among(db, failure_keys.c.key, keys))).all())


def keys_of(db: Connection, mode: int) -> set[str]:
    """Return the keys that lead to a mode."""
    return set(db.scalars(select(failure_keys.c.key).where(failure_keys.c.mode == mode)))


def save_keys(db: Connection, modes: Mapping[str, int]) -> None:
    """Make keys lead to modes, in place of wherever they led."""
    upsert(db, failure_keys, [{"key": key, "mode": mode} for key, mode in modes.items()])


def count_tested(db: Connection) -> int:
    """Return how many modes of all projects the life cycle has tested. The smallest have no progress."""
    return db.scalar(select(func.count()).where(type_coerce(failure_modes.c.progress, Text) != "null")) or 0


def firing_alerts(db: Connection, stream: int) -> list[tuple[str, str]]:
    """Return the kind and the mode's id of each of a stream's firing alerts about a mode."""
    own = (alerts.c.stream == stream, alerts.c.kind.in_(ALERT_KINDS), alerts.c.resolved_at.is_(None))
    return [
        (kind, measure.partition(":")[2])
        for kind, measure in db.execute(select(alerts.c.kind, alerts.c.measure).where(*own))
    ]


def without_failures(db: Connection, project: str) -> dict[int, FailureMode]:
    """Return a project's modes that no stored failure belongs to, by pk, without those that were merged."""
    has_one = select(failures.c.turn).where(failures.c.mode == failure_modes.c.pk).exists()
    own = (failure_modes.c.project == project, failure_modes.c.merged_into.is_(None), ~has_one)
    return {row.pk: FailureMode(*row) for row in db.execute(select(failure_modes).where(*own))}
