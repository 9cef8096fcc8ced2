"""The audit trail: who did what, and when. It holds no customer text."""

from dataclasses import dataclass

from sqlalchemy import BigInteger, Column, Connection, Index, Table, Text, select, tuple_

from monitor.core.actor import Actor
from monitor.core.projects import Projects
from monitor.store import segments
from monitor.store.scope import Scope
from monitor.store.sql import Key, Serial, in_projects, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

audit = Table(
    "audit",
    metadata,
    Column("pk", Serial, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("who", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    # Null for what concerns every project. Only an admin of all projects reads those entries.
    Column("project", Key),
    Column("target", Text),
    Column("detail", Text),
    Index(None, "time", "pk"),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """One stored entry. `via` is the kind of actor."""

    pk: int
    time: int
    who: str
    via: str
    action: str
    project: str | None
    target: str | None
    detail: str | None


def record(
    db: Connection,
    actor: Actor,
    action: str,
    now: int,
    *,
    project: str | None = None,
    target: str | None = None,
    detail: str | None = None,
) -> None:
    """Add an entry. Call it in the transaction that makes the change, so that both commit or neither does.

    `action` is `noun.verb`, such as `alert.silence`. `target` is the id or name of what was acted on. It must
    never be a note or a message, and a customer is named by `monitor.privacy.audit_target.customer_target`.
    `detail` is a few words of our own, such as a role or a count.
    """
    entry = {"time": now, "who": actor.who, "via": actor.kind, "action": action}
    db.execute(audit.insert(), entry | {"project": project or None, "target": target, "detail": detail})


def record_in_each(db: Connection, actor: Actor, action: str, now: int, projects: Projects) -> None:
    """Add an entry in each of these projects that exists, so that its own admins see it."""
    for project in sorted({stream.project for stream in segments.streams(db, projects)}):
        record(db, actor, action, now, project=project)


def projects_with_entry(db: Connection, actor: Actor, action: str, target: str, *, since: int) -> set[str]:
    """Return the projects in which the actor has done this to the target since a time."""
    c = audit.c
    same = (c.time >= since, c.who == actor.who, c.action == action, c.target == target)
    return set(db.scalars(select(c.project).where(*same)))


def page(
    db: Connection,
    scope: Scope,
    *,
    limit: int,
    who: str | None = None,
    action: str | None = None,
    target: str | None = None,
    after: tuple[int, int] | None = None,
    newest_first: bool = False,
) -> list[AuditEntry]:
    """Return entries in the scope's period and projects, starting past the `(time, pk)` given as `after`.

    `action` is a whole action, or only its noun.
    """
    c = audit.c
    query = select(audit).where(c.time >= scope.since, c.time < scope.until)
    query = query.where(in_projects(c.project, scope.projects.narrowed_to(scope.project)))
    if who:
        query = query.where((c.who == who) | c.who.startswith(f"{who} (", autoescape=True))
    if action:
        query = query.where((c.action == action) | c.action.startswith(f"{action}.", autoescape=True))
    if target:
        query = query.where(c.target == target)
    if after:
        query = query.where(tuple_(c.time, c.pk) < after if newest_first else tuple_(c.time, c.pk) > after)
    order = (c.time.desc(), c.pk.desc()) if newest_first else (c.time, c.pk)
    return [AuditEntry(**row) for row in db.execute(query.order_by(*order).limit(limit)).mappings()]
