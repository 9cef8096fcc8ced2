"""Audit entries for the reads that matter: looking one customer up, and exporting."""

from monitor.core.actor import Actor
from monitor.core.clock import HOUR
from monitor.core.projects import Projects
from monitor.privacy.audit_target import customer_target
from monitor.runtime.context import Monitor
from monitor.store import audit, segments
from monitor.turns.query import TurnQuery
from monitor.turns.search import contact_in

# An open page asks again every few seconds, and each further page of results is the same lookup.
SAME_LOOKUP_WITHIN = HOUR


def record_export(monitor: Monitor, actor: Actor, what: str, projects: Projects) -> None:
    """Record `export.WHAT` in each project. Call it outside a transaction, before handing anything over."""
    with monitor.store.write() as db:
        for project in sorted({stream.project for stream in segments.streams(db, projects)}):
            audit.record(db, actor, f"export.{what}", monitor.now(), project=project)


def record_lookups(monitor: Monitor, actor: Actor, query: TurnQuery) -> None:
    """Record each user, session and contact that a query for turns names. Call it outside a transaction."""
    given = query.values()
    targets = {
        customer_target(monitor.key, kind, monitor.scrubber.pseudonym(id_))
        for kind in ("user", "session")
        for id_ in given.get(kind, ())
    }
    contacts = (contact_in(monitor, text) for text in given.get("search", ()))
    targets |= {customer_target(monitor.key, "value", contact) for contact in contacts if contact}
    asked = [name for name in given.get("project", ()) if name in actor.projects]
    for target in sorted(targets):
        record_lookup(monitor, actor, target, Projects.named(*asked) if "project" in given else actor.projects)


def record_lookup(monitor: Monitor, actor: Actor, target: str, projects: Projects) -> None:
    """Record a lookup of a `customer_target` in each project, unless the actor has just made the same one."""
    now = monitor.now()
    with monitor.store.read() as db:
        recent = audit.projects_with_entry(db, actor, "customer.lookup", target, since=now - SAME_LOOKUP_WITHIN)
        new = {stream.project for stream in segments.streams(db, projects)} - recent
    if new:
        with monitor.store.write() as db:
            for project in sorted(new):
                audit.record(db, actor, "customer.lookup", now, project=project, target=target)
