"""Audit entries for the reads that matter: looking one customer up, and exporting."""

from monitor.core.actor import Actor
from monitor.core.clock import HOUR
from monitor.core.projects import Projects
from monitor.privacy.audit_target import customer_target
from monitor.runtime.context import Monitor
from monitor.store import audit, segments, turn_lists
from monitor.store.turn_lists import TurnFilter
from monitor.turns.query import TurnQuery
from monitor.turns.search import contact_in

# An open page asks again every few seconds, and each further page of results is the same lookup.
SAME_LOOKUP_WITHIN = HOUR


def record_export(monitor: Monitor, actor: Actor, what: str, projects: Projects) -> None:
    """Record `export.WHAT` in each project. Call it outside a transaction, before handing anything over."""
    with monitor.store.write() as db:
        audit.record_in_each(db, actor, f"export.{what}", monitor.now(), projects)


def record_lookups(monitor: Monitor, actor: Actor, query: TurnQuery) -> None:
    """Record each customer whom a query for turns names. Call it outside a transaction, before the query."""
    given = query.values()
    asked = [name for name in given.get("project", ()) if name in actor.projects]
    projects = Projects.named(*asked) if "project" in given else actor.projects
    named = [(kind, monitor.scrubber.pseudonym(id_)) for kind in ("user", "session") for id_ in given.get(kind, ())]
    for text in given.get("search", ()):
        named += _customers_in_search(monitor, projects, text)
    for kind, id_ in named:
        _record_lookup(monitor, actor, customer_target(monitor.key, kind, id_), projects)


def _customers_in_search(monitor: Monitor, projects: Projects, text: str) -> list[tuple[str, str]]:
    """A search is a lookup if it is for an e-mail address or phone, or is the id of a stored user or session."""
    if contact := contact_in(monitor, text):
        return [("value", contact)]
    forms = set(monitor.scrubber.stored_forms(text))
    filters = {"user": TurnFilter(projects, user_ids=forms), "session": TurnFilter(projects, session_ids=forms)}
    with monitor.store.read() as db:
        kinds = [kind for kind, wanted in filters.items() if turn_lists.page(db, wanted, limit=1)]
    return [(kind, monitor.scrubber.pseudonym(text)) for kind in kinds]


def _record_lookup(monitor: Monitor, actor: Actor, target: str, projects: Projects) -> None:
    """Record a lookup of a `customer_target` in each project, unless the actor has just made the same one."""
    now = monitor.now()
    with monitor.store.read() as db:
        recent = audit.projects_with_entry(db, actor, "customer.lookup", target, since=now - SAME_LOOKUP_WITHIN)
        new = {stream.project for stream in segments.streams(db, projects)} - recent
    if new:
        with monitor.store.write() as db:
            for project in sorted(new):
                audit.record(db, actor, "customer.lookup", now, project=project, target=target)
