"""Alerts."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from hashlib import blake2b
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Table,
    Text,
    delete,
    false,
    func,
    select,
)

from monitor.core.clock import FOREVER
from monitor.core.projects import Projects
from monitor.store import checkpoints, queues, work
from monitor.store.segments import segments
from monitor.store.sql import Json, Key, chunks, in_projects, metadata, upsert
from monitor.store.text_policy import BUILT_IN
from monitor.store.turns import TurnSummary

NO_STREAM = 0
"""The stream of an alert about the whole installation."""

alerts = Table(
    "alerts",
    metadata,
    Column("id", Key, primary_key=True),
    Column("stream", BigInteger, nullable=False),
    Column("kind", Key, nullable=False),
    Column("measure", Key, nullable=False),
    Column("series", BigInteger),
    Column("since", BigInteger, nullable=False),
    Column("fired_at", BigInteger, nullable=False),
    Column("last_seen", BigInteger, nullable=False),
    Column("baseline", Double),
    Column("observed", Double),
    Column("n", BigInteger, nullable=False),
    Column("segment", Json, nullable=False),
    Column("suspects", Json, nullable=False),
    Column("deployed", Json, nullable=False),
    Column("examples", Json, nullable=False),
    Column("resolved_at", BigInteger),
    Column("resolution", Text),
    Column("acknowledged_at", BigInteger),
    Column("silenced_until", BigInteger),
    Column("accepted_at", BigInteger),
    Column("note", Text),
    Column("summary", Text),
    Column("details", Json, nullable=False, server_default="{}"),
    Column("pinned", Boolean, nullable=False, server_default=false()),
    Index(None, "stream", "measure"),
    Index(None, "resolved_at"),
    info=BUILT_IN,
)


@dataclass(frozen=True, slots=True)
class Alert:
    """A stored alert. `since` is the estimated onset, and `last_seen` when the fault was last plainly there."""

    id: str
    stream: int
    kind: str
    measure: str
    series: int | None
    since: int
    fired_at: int
    last_seen: int
    baseline: float | None
    observed: float | None
    n: int
    segment: dict[str, str] = field(default_factory=dict)
    suspects: list[dict[str, str]] = field(default_factory=list)
    deployed: list[dict[str, str]] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    resolved_at: int | None = None
    resolution: str | None = None
    acknowledged_at: int | None = None
    silenced_until: int | None = None
    accepted_at: int | None = None
    note: str | None = None
    summary: str | None = None
    """Set by a module that raises its own alerts. Otherwise the summary is written from the figures."""
    details: dict[str, Any] = field(default_factory=dict)
    """Further fields of the alert's record."""
    pinned: bool = False
    """People have been told of it, so a later run withdraws it only if the data no longer support it at all."""

    @property
    def state(self) -> str:
        """`firing` or `resolved`."""
        return "firing" if self.resolved_at is None else "resolved"


def alert_id(stream: int, measure: str, *identity: object) -> str:
    """Return an id that depends only on the arguments, so that finding an alert again gives the same one."""
    return blake2b(repr((stream, measure, identity)).encode(), digest_size=6).hexdigest()


def _visible(projects: Projects) -> ColumnElement[bool]:
    streams = select(segments.c.pk).where(in_projects(segments.c.project, projects))
    return alerts.c.stream.in_(streams) | (alerts.c.stream == NO_STREAM)


def of_projects(db: Connection, projects: Projects, since: int = -FOREVER, until: int = FOREVER) -> list[Alert]:
    """Return the projects' alerts that overlap a period, oldest first."""
    return _read(db, _visible(projects), _lasts_until(since), alerts.c.since < until)


def on_measures(db: Connection, projects: Projects, measures: Collection[str]) -> list[Alert]:
    """Return the projects' alerts on these measures, oldest first."""
    return _read(db, _visible(projects), alerts.c.measure.in_(measures))


def around(db: Connection, stream: int, since: int) -> list[Alert]:
    """Return a stream's alerts that had not ended by `since`, or whose silences had not, oldest first."""
    return _read(db, alerts.c.stream == stream, _lasts_until(since) | (alerts.c.silenced_until >= since))


def _lasts_until(time: int) -> ColumnElement[bool]:
    return alerts.c.resolved_at.is_(None) | (alerts.c.resolved_at >= time)


def read(db: Connection, stream: int, measure: str | None = None) -> list[Alert]:
    """Return a stream's alerts, or only those on one measure, oldest first."""
    return _read(db, alerts.c.stream == stream, *([alerts.c.measure == measure] if measure else []))


def silenced(db: Connection, projects: Projects, now: int) -> list[Alert]:
    """Return the projects' alerts whose silences have not ended."""
    return _read(db, _visible(projects), alerts.c.silenced_until > now)


def streams_with_firing(db: Connection) -> set[int]:
    """Return the streams that have a firing alert."""
    return set(db.scalars(select(alerts.c.stream).where(alerts.c.resolved_at.is_(None))))


def _read(db: Connection, *wanted: ColumnElement[bool]) -> list[Alert]:
    query = select(alerts).where(*wanted).order_by(alerts.c.fired_at, alerts.c.kind, alerts.c.id)
    return [Alert(*row) for row in db.execute(query)]


def find(db: Connection, id_: str, projects: Projects) -> Alert | None:
    """Return an alert by its id, if it is in one of the projects."""
    row = db.execute(select(alerts).where(alerts.c.id == id_, _visible(projects))).first() if id_.isalnum() else None
    return Alert(*row) if row else None


def count_firing(db: Connection, projects: Projects) -> dict[tuple[int, str], int]:
    """Return the number of firing alerts, by stream and kind."""
    group = (alerts.c.stream, alerts.c.kind)
    query = select(*group, func.count()).where(alerts.c.resolved_at.is_(None), _visible(projects)).group_by(*group)
    return {(stream, kind): count for stream, kind, count in db.execute(query)}


def save(db: Connection, changed: Sequence[Alert]) -> None:
    """Insert or overwrite alerts."""
    upsert(db, alerts, [asdict(alert) for alert in changed])


def remove(db: Connection, ids: Collection[str]) -> None:
    """Delete alerts by id."""
    for chunk in chunks(ids):
        db.execute(delete(alerts).where(alerts.c.id.in_(chunk)))


def forget(db: Connection, erased: Collection[TurnSummary], now: int) -> None:
    """Remove these turns from alerts' examples, and queue the detectors to run again without them.

    Call it in the transaction that deletes them. Notices hold nothing of a turn.
    """
    by_stream: dict[int, list[TurnSummary]] = defaultdict(list)
    for head in erased:
        by_stream[head.stream].append(head)
    for stream, heads in by_stream.items():
        ids, since = {head.id for head in heads}, min(head.time for head in heads)
        naming = [alert for alert in read(db, stream) if not ids.isdisjoint(alert.examples)]
        save(db, [replace(alert, examples=[id_ for id_ in alert.examples if id_ not in ids]) for alert in naming])
        rewind_detectors(db, stream, since, now)


def rewind_detectors(db: Connection, stream: int, since: int, now: int) -> None:
    """Delete a stream's checkpoints after `since`, and queue their measures to be worked out again from there."""
    measures = checkpoints.delete_after(db, stream, since)
    detect_again(db, {(stream, measure): since for measure in measures}, now)


def detect_again(db: Connection, since: Mapping[tuple[int, str], int], due: int) -> None:
    """Queue measures by stream and name. A judge's is named by its series, and shares the row that verdicts queue."""
    keys: dict[work.WorkKey, int] = {(s, int(name) if name.isdigit() else name): t for (s, name), t in since.items()}
    work.add(db, queues.DETECT, keys, due)
