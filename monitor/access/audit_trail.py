"""Reads the audit trail."""

from pydantic import BaseModel

from monitor.core.clock import iso
from monitor.runtime.context import Monitor
from monitor.store import audit
from monitor.store.scope import Scope

CURSOR = r"^\d{1,18}-\d{1,18}$"


class AuditRecord(BaseModel, use_attribute_docstrings=True):
    """One entry of the audit trail."""

    time: str
    who: str
    via: str
    """How they were identified: account, sso, proxy, shared_password, token, command, no_login or job."""
    action: str
    """A noun and a verb, such as `alert.silence`."""
    project: str | None
    """Null for what concerns all projects."""
    target: str | None
    """The id or name of what was acted on. A customer appears only as a keyed hash."""
    detail: str | None


class AuditPage(BaseModel):
    """Some entries. Pass `next` as `cursor` until it is null."""

    items: list[AuditRecord]
    next: str | None


class AuditFilter(BaseModel, use_attribute_docstrings=True):
    """Which entries are wanted."""

    who: str | None = None
    """Only this person's or token's entries."""
    action: str | None = None
    """Only this action, such as `label.save`, or all actions on one thing, such as `label`."""
    target: str | None = None
    """Only entries about this id or name."""


def read_audit(
    monitor: Monitor, scope: Scope, wanted: AuditFilter, cursor: str | None, limit: int, *, newest_first: bool = False
) -> AuditPage:
    """Return up to `limit` entries after the cursor."""
    time, _, pk = (cursor or "").partition("-")
    after = (int(time), int(pk)) if cursor else None
    filters = {name: value and value.replace("\0", " ").strip() for name, value in wanted}
    with monitor.store.read() as db:
        found = audit.page(db, scope, limit=limit + 1, after=after, newest_first=newest_first, **filters)
    items = [
        AuditRecord(
            time=iso(e.time), who=e.who, via=e.via, action=e.action, project=e.project, target=e.target, detail=e.detail
        )
        for e in found[:limit]
    ]
    return AuditPage(items=items, next=f"{found[limit - 1].time}-{found[limit - 1].pk}" if found[limit:] else None)
