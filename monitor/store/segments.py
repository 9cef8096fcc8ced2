"""Segments: the turns of one project and environment that share a tag, a release and so on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import BigInteger, Column, Connection, Table, UniqueConstraint, bindparam, case, select, update

from judges import Turn
from monitor.core.clock import DAY, HOUR
from monitor.core.dimensions import DEPLOYED, dimension_values
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.store import at_commit, locks
from monitor.store.sql import Key, Serial, in_projects, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

MAX_ACTIVE_VALUES = 50
MAX_ACTIVE_DEPLOYED_VALUES = 300
"""Higher, because a team that ships every commit has many releases in a week, though few at a time."""
ACTIVE_FOR = 7 * DAY
OTHER = "other"

segments = Table(
    "segments",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("project", Key, nullable=False),
    Column("environment", Key, nullable=False),
    Column("dimension", Key, nullable=False),
    Column("value", Key, nullable=False),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    UniqueConstraint("project", "environment", "dimension", "value"),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Segment:
    """The turns that share one value of a dimension. With no dimension it is a *stream*: a whole environment."""

    pk: int
    project: str
    environment: str
    dimension: str
    value: str
    first_time: int
    last_time: int

    @property
    def record(self) -> dict[str, str]:
        """The segment as the API spells it: `{dimension: value}`, or `{}` for a stream."""
        return {self.dimension: self.value} if self.dimension else {}


def value_limit(dimension: str) -> int:
    """Return how many values of a dimension may be in use in one stream. Further ones are counted as `other`."""
    return MAX_ACTIVE_DEPLOYED_VALUES if dimension in DEPLOYED else MAX_ACTIVE_VALUES


def find(db: Connection, pk: int) -> Segment | None:
    """Return a stream or segment by its pk."""
    row = db.execute(select(segments).where(segments.c.pk == pk)).first()
    return Segment(*row) if row else None


def of_stream(db: Connection, stream: int) -> dict[int, Segment]:
    """Return one stream and its segments, by pk."""
    own = segments.alias("own")
    same_place = (own.c.project == segments.c.project) & (own.c.environment == segments.c.environment)
    query = select(segments).join(own, same_place).where(own.c.pk == stream)
    return {row.pk: Segment(*row) for row in db.execute(query)}


def streams(db: Connection, projects: Projects) -> list[Segment]:
    """Return the projects' streams, without their segments."""
    query = select(segments).where(segments.c.dimension == "", in_projects(segments.c.project, projects))
    return [Segment(*row) for row in db.execute(query.order_by(segments.c.pk))]


def read(db: Connection, projects: Projects) -> dict[int, Segment]:
    """Return the projects' streams and segments, by pk."""
    query = select(segments).where(in_projects(segments.c.project, projects)).order_by(segments.c.pk)
    return {row.pk: Segment(*row) for row in db.execute(query)}


class SegmentResolver:
    """Finds or creates the segments of turns, within one job's transaction. Call `save` at the end."""

    def __init__(self, db: Connection, metadata_keys: Sequence[str] = ()) -> None:
        self._db, self._metadata_keys = db, metadata_keys
        self._pks: dict[tuple[str, str, str], dict[str, int]] = {}
        self._seen: dict[int, tuple[int, int]] = {}
        self._stored: dict[int, tuple[int, int]] = {}
        self._may_create = False
        self._load()
        self.overflow: Counter[str] = Counter()
        """How many values of each dimension were counted as `other`."""

    def _load(self) -> None:
        for segment in read(self._db, ALL_PROJECTS).values():
            group = self._pks.setdefault((segment.project, segment.environment, segment.dimension), {})
            group[segment.value] = segment.pk
            self._stored[segment.pk] = (segment.first_time, segment.last_time)
            self._widen(segment.pk, segment.first_time, segment.last_time)

    def _widen(self, pk: int, first: int, last: int) -> None:
        earliest, latest = self._seen.get(pk, (first, last))
        self._seen[pk] = (min(first, earliest), max(last, latest))

    def place(self, turn: Turn, time: int) -> tuple[int, ...]:
        """Return the pks of a turn's segments, its stream first, creating those that are new."""
        pairs = [("", ""), *dimension_values(turn, self._metadata_keys)]
        pks = (self._find((turn.project, turn.environment, name), value, time) for name, value in pairs)
        return tuple(dict.fromkeys(pks))

    def _find(self, group: tuple[str, str, str], value: str, time: int) -> int:
        pks = self._pks.setdefault(group, {})
        is_over = value not in pks and not self._has_room(pks, value_limit(group[2]), time)
        if (OTHER if is_over else value) not in pks and not self._may_create:
            # Another transaction may be creating this segment, or taking the last room.
            locks.take(self._db, locks.Lock.SEGMENTS)
            self._may_create = True
            self._load()
            return self._find(group, value, time)
        if is_over:
            self.overflow[group[2]] += 1
            value = OTHER
        if value not in pks:
            names = dict(zip(("project", "environment", "dimension"), group, strict=True))
            new = segments.insert().values(**names, value=value, first_time=time, last_time=time)
            pks[value] = self._db.execute(new.returning(segments.c.pk)).scalar_one()
        self._widen(pks[value], time, time)
        return pks[value]

    def _has_room(self, pks: Mapping[str, int], limit: int, time: int) -> bool:
        """Return whether a new value may be added. Past the weekly limit, it can still replace one idle for a day.

        That happens at most once an hour, so that an id sent as a tag cannot fill the table.
        """
        spans = [self._seen[pk] for value, pk in pks.items() if value != OTHER]

        def in_use(within: int) -> int:
            return sum(first - within <= time <= last + within for first, last in spans)

        if in_use(ACTIVE_FOR) < limit:
            return True
        return all(abs(time - first) >= HOUR for first, _ in spans) and in_use(DAY) < limit

    def save(self) -> None:
        """Store the first and last times that changed."""
        if changed := [(pk, *times) for pk, times in self._seen.items() if self._stored.get(pk) != times]:
            at_commit.write(self._db, (at_commit.SEGMENTS, ""), _save_times, changed)


def _save_times(db: Connection, calls: list[list[tuple[int, int, int]]]) -> None:
    """Widen segments' first and last times, which other transactions may have widened meanwhile."""
    c, first, last = segments.c, bindparam("first", type_=BigInteger), bindparam("last", type_=BigInteger)
    statement = update(segments).where(c.pk == bindparam("segment"))
    statement = statement.values(
        first_time=case((first < c.first_time, first), else_=c.first_time),
        last_time=case((last > c.last_time, last), else_=c.last_time),
    )
    rows = sorted(row for call in calls for row in call)
    db.execute(statement, [dict(zip(("segment", "first", "last"), row, strict=True)) for row in rows])
