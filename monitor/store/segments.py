"""Segments: the turns of one project and environment that share a tag, a release and so on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import BigInteger, Column, Connection, Table, UniqueConstraint, select, update

from judges import Turn
from monitor.core.clock import DAY
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.store.sql import Key, Serial, in_projects, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

DIMENSIONS = ("tag", "topic", "release", "prompt", "model", "language", "tool")
MAX_ACTIVE_VALUES = 50
ACTIVE_FOR = 7 * DAY
OTHER = "other"
MAX_VALUE_LENGTH = 200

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
    """With no dimension it is a *stream*: all the turns of its project and environment."""

    pk: int
    project: str
    environment: str
    dimension: str
    value: str
    first_time: int
    last_time: int

    @property
    def record(self) -> dict[str, str]:
        return {self.dimension: self.value} if self.dimension else {}


def values_of(turn: Turn) -> list[tuple[str, str]]:
    """The (dimension, value) pairs of a turn, its stream first."""
    single = [(name, getattr(turn, name)) for name in ("topic", "release", "prompt", "model", "language")]
    pairs = [*(("tag", tag) for tag in turn.tags), *single, *(("tool", call.name) for call in turn.tool_calls)]
    return [("", ""), *dict.fromkeys((name, value[:MAX_VALUE_LENGTH]) for name, value in pairs if value)]


def read(db: Connection, projects: Projects) -> dict[int, Segment]:
    """Return the projects' streams and segments, by pk."""
    query = select(segments).where(in_projects(segments.c.project, projects)).order_by(segments.c.pk)
    return {row.pk: Segment(*row) for row in db.execute(query)}


class SegmentResolver:
    """Finds or creates the segments of turns, within one job's transaction. Call `save` at the end."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._pks: dict[tuple[str, str, str], dict[str, int]] = {}
        self._seen: dict[int, tuple[int, int]] = {}
        for segment in read(db, ALL_PROJECTS).values():
            group = self._pks.setdefault((segment.project, segment.environment, segment.dimension), {})
            group[segment.value] = segment.pk
            self._seen[segment.pk] = (segment.first_time, segment.last_time)
        self._stored = dict(self._seen)
        self.overflow: Counter[str] = Counter()
        """How many values of each dimension were counted as `other`."""

    def place(self, turn: Turn, time: int) -> tuple[int, ...]:
        pks = (self._find((turn.project, turn.environment, name), value, time) for name, value in values_of(turn))
        return tuple(dict.fromkeys(pks))

    def _find(self, group: tuple[str, str, str], value: str, time: int) -> int:
        pks = self._pks.setdefault(group, {})
        if value not in pks and self._active(pks, time) >= MAX_ACTIVE_VALUES:
            self.overflow[group[2]] += 1
            value = OTHER
        if value not in pks:
            names = dict(zip(("project", "environment", "dimension"), group, strict=True))
            new = segments.insert().values(**names, value=value, first_time=time, last_time=time)
            pks[value] = self._db.execute(new.returning(segments.c.pk)).scalar_one()
        first, last = self._seen.get(pks[value], (time, time))
        self._seen[pks[value]] = (min(first, time), max(last, time))
        return pks[value]

    def _active(self, pks: Mapping[str, int], time: int) -> int:
        spans = (self._seen[pk] for value, pk in pks.items() if value != OTHER)
        return sum(first - ACTIVE_FOR <= time <= last + ACTIVE_FOR for first, last in spans)

    def save(self) -> None:
        for pk, (first, last) in self._seen.items():
            if self._stored.get(pk) != (first, last):
                self._db.execute(update(segments).where(segments.c.pk == pk).values(first_time=first, last_time=last))
