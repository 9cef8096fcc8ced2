"""The report."""

from typing import Any

from fastapi import APIRouter

from monitor.metrics.rates import report
from monitor.metrics.traffic import traffic_report
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/report")
@needs("viewer")
def read_report(monitor: TheMonitor, scope: TheScope, by: str | None = None) -> dict[str, Any]:
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return {"items": report(db, scope, by), "next": None}


@router.get("/report/traffic")
@needs("viewer")
def read_traffic(monitor: TheMonitor, scope: TheScope, by: str | None = None) -> dict[str, Any]:
    """Signal rates, feedback, outcomes, latency and cost."""
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return {"items": traffic_report(db, scope, by), "next": None}
