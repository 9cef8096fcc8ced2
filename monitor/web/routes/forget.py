"""Erasing a person."""

from typing import Any

from fastapi import APIRouter
from pydantic import ConfigDict

from judges.turn import Value
from monitor.maintenance import forget as erasure
from monitor.pipeline import settle_all
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor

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
def forget(monitor: TheMonitor, who: Who) -> dict[str, Any]:
    """Erase one person's whole sessions, and return a receipt."""
    return erasure.forget(monitor, erasure.person_of(monitor, **who.model_dump()), settle_all)
