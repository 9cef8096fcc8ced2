"""The route that erases a person's data."""

from fastapi import APIRouter
from pydantic import ConfigDict

from judges.turn import Value
from monitor.maintenance import forget as erasure
from monitor.maintenance.person import identify_person
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor

router = APIRouter(prefix="/api/v1", tags=["privacy"])


class Who(Value):
    """Exactly one of `user`, `session` and `value` (an e-mail address or phone)."""

    model_config = ConfigDict(extra="forbid")

    user: str | None = None
    session: str | None = None
    value: str | None = None
    project: str | None = None


@router.post("/forget")
@needs("admin")
def forget(monitor: TheMonitor, actor: TheActor, who: Who) -> erasure.ErasureReceipt:
    """Erase one person's whole sessions, and return a receipt."""
    person = identify_person(monitor, actor.projects.narrowed_to(who.project), who.user, who.session, who.value)
    return erasure.forget(monitor, person, actor)
