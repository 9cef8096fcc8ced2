"""Changes that traces do not show, such as a new search index."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Table, select

from monitor.clock import FOREVER, iso
from monitor.store.sql import Key, insert_missing, metadata

changes = Table(
    "changes",
    metadata,
    Column("time", BigInteger, primary_key=True),
    Column("project", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("name", Key, primary_key=True),
    sqlite_with_rowid=False,
)


@dataclass(frozen=True, slots=True)
class Change:
    """An empty project or environment means every one."""

    time: int
    name: str
    project: str = ""
    environment: str = ""

    @property
    def record(self) -> dict[str, Any]:
        place = {"project": self.project or None, "environment": self.environment or None}
        return {"name": self.name, "time": iso(self.time)} | place


def add(db: Connection, given: Sequence[Change]) -> None:
    insert_missing(db, changes, [asdict(change) for change in given])


def between(
    db: Connection,
    since: int | None = None,
    until: int | None = None,
    project: str | None = None,
    environment: str | None = None,
) -> list[Change]:
    """The changes from `since` to just before `until` that touch a project and environment, oldest first."""
    c = changes.c
    query = select(changes).where(c.time >= (-FOREVER if since is None else since))
    query = query.where(c.time < (FOREVER if until is None else until))
    if project:
        query = query.where(c.project.in_((project, "")))
    if environment:
        query = query.where(c.environment.in_((environment, "")))
    return [Change(**row) for row in db.execute(query.order_by(*changes.primary_key)).mappings()]
