"""Changes that traces do not show, such as a new search index."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Table, select

from monitor.core.clock import iso
from monitor.store.scope import Scope
from monitor.store.sql import Key, in_projects, insert_missing, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

changes = Table(
    "changes",
    metadata,
    Column("time", BigInteger, primary_key=True),
    Column("project", Key, primary_key=True),
    Column("environment", Key, primary_key=True),
    Column("name", Key, primary_key=True),
    sqlite_with_rowid=False,
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Change:
    """A change that someone recorded. An empty project or environment means that it applies to all of them."""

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


def between(db: Connection, scope: Scope) -> list[Change]:
    """Return the changes in the scope's period that touch its projects and environment, oldest first."""
    c, projects = changes.c, scope.projects.narrowed_to(scope.project)
    query = select(changes).where(c.time >= scope.since, c.time < scope.until)
    query = query.where(in_projects(c.project, projects) | (c.project == ""))
    if scope.environment:
        query = query.where(c.environment.in_((scope.environment, "")))
    return [Change(**row) for row in db.execute(query.order_by(*changes.primary_key)).mappings()]
